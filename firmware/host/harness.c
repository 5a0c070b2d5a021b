/* Entry points for Python beyond the public API, linked into the host engine and into generated
 * code under verification. */
#include "linesift.h"

size_t lsift_get_state_size(void) { return sizeof(lsift_state_t); }

/* Pushes hop_count hops of `pcm`, and appends one lsift_trace row per hop to `trace`. Returns 0,
 * or LSIFT_ERROR_CAPACITY if a push fails. */
int lsift_trace_hops(lsift_state_t *state, const int16_t *pcm, size_t hop_count, int32_t *trace)
{
    int32_t *row = trace;
    for (size_t hop = 0; hop < hop_count; hop++) {
        lsift_result_t result;
        if (lsift_push(state, &pcm[hop * LSIFT_HOP], LSIFT_HOP, &result, 1) != 1) {
            return LSIFT_ERROR_CAPACITY;
        }
        row += lsift_trace(state, row);
    }
    return 0;
}
