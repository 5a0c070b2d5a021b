/* Polyphase resampler of the host engine. The filter is designed in Python. */
#include <string.h>

#include "lsift_kernels.h"

#define MAX_TAP_COUNT 6144 /* for a 768 kHz input */
#define MAX_BLOCK_SIZE 960 /* input samples */

typedef struct {
    const int16_t *coefficients; /* Q14; tap_count per phase, oldest sample first */
    int32_t tap_count;           /* a multiple of 16 */
    int32_t up, down;            /* output rate / input rate, in lowest terms */
    int32_t phase_shift;         /* 2^phase_shift adjacent phases share their coefficients */
} lsift_polyphase_t;

typedef struct {
    lsift_polyphase_t filter;
    int32_t elapsed_ticks; /* since the last output; a tick is 1 / up input samples */
    int32_t has_history;   /* 0 until the first sample after a reset */
    int16_t history[];     /* the last tap_count input samples */
} lsift_resampler_t;

/* out[k] = dot product of the coefficients rows[k] with samples[k]. The L1 norm of each phase is
 * below 4, so the Q14 accumulators fit in 32 bits. */
LSIFT_INLINE void filter_outputs4(const int16_t *const rows[4], const int16_t *const samples[4],
                                  int32_t tap_count, int16_t out[4])
{
#ifdef LSIFT_KERNELS_AVX2
    __m256i sums[4] = {{0}};
    for (ptrdiff_t i = 0; i < tap_count; i += 16) {
        for (int k = 0; k < 4; k++) {
            sums[k] = avx_dot(avx_load(rows[k] + i), avx_load(samples[k] + i), sums[k]);
        }
    }
    const __m128i sums_q14 =
        _mm_unpacklo_epi64(avx_reduce_add(sums[0], sums[1]), avx_reduce_add(sums[2], sums[3]));
    const __m128i outputs = _mm_srai_epi32(_mm_add_epi32(sums_q14, _mm_set1_epi32(1 << 13)), 14);
    _mm_storel_epi64((__m128i *)(void *)out, _mm_packs_epi32(outputs, outputs));
#else
    for (int k = 0; k < 4; k++) {
        int32_t sum_q14 = 0;
        for (int32_t i = 0; i < (tap_count & ~15); i++) { /* mask: no scalar tail loop */
            sum_q14 += rows[k][i] * samples[k][i];
        }
        out[k] = lsift_sat16(lsift_shift_round(sum_q14, 14));
    }
#endif
}

/* Computes output_count outputs, the first at input[start_tick / up] with phase start_tick % up.
 * Writes in groups of 4, so up to 3 extra outputs repeat the last one. */
static void filter_block(const lsift_polyphase_t filter, const int16_t *input, int32_t start_tick,
                         int16_t *output, int32_t output_count)
{
    const int32_t step = filter.down / filter.up, phase_step = filter.down % filter.up;
    const int16_t *samples = input + start_tick / filter.up;
    int32_t phase = start_tick % filter.up, n = 0;
    if (filter.up == 1) { /* single phase: 4 outputs share each coefficient load */
        const int16_t *row = filter.coefficients, *const rows[4] = {row, row, row, row};
        for (; n + 4 <= output_count; n += 4, samples += 4 * step) {
            const int16_t *const windows[4] = {samples, samples + step, samples + 2 * step,
                                               samples + 3 * step};
            filter_outputs4(rows, windows, filter.tap_count, output + n);
        }
    }
    for (; n < output_count; n += 4) {
        const int16_t *rows[4], *windows[4];
        for (int k = 0; k < 4; k++) {
            rows[k] = filter.coefficients + (phase >> filter.phase_shift) * filter.tap_count;
            windows[k] = samples;
            if (n + k + 1 < output_count) {
                const int32_t carry = phase + phase_step >= filter.up;
                phase += phase_step - carry * filter.up;
                samples += step + carry;
            }
        }
        filter_outputs4(rows, windows, filter.tap_count, output + n);
    }
}

/* Resamples `pcm`, which may be unaligned, and returns the output count. `output` must hold
 * sample_count * up / down + 4 samples. */
size_t lsift_resample(lsift_resampler_t *resampler, const void *pcm, size_t sample_count,
                      int16_t *output)
{
    const lsift_polyphase_t filter = resampler->filter;
    const size_t history_bytes = 2 * (size_t)filter.tap_count;
    int16_t buffer[MAX_TAP_COUNT + MAX_BLOCK_SIZE];
    int32_t elapsed_ticks = resampler->elapsed_ticks;
    size_t output_count = 0;
    if (!resampler->has_history && sample_count > 0) {
        /* Fill the history with the first sample, so that a DC offset causes no step transient. */
        for (int32_t i = 0; i < filter.tap_count; i++) {
            memcpy(&resampler->history[i], pcm, sizeof *resampler->history);
        }
        resampler->has_history = 1;
    }
    for (size_t offset = 0; offset < sample_count; offset += MAX_BLOCK_SIZE) {
        const size_t block_size =
            sample_count - offset < MAX_BLOCK_SIZE ? sample_count - offset : MAX_BLOCK_SIZE;
        const int32_t tick_count = elapsed_ticks + (int32_t)block_size * filter.up;
        memcpy(buffer, resampler->history, history_bytes);
        memcpy(buffer + filter.tap_count, (const char *)pcm + 2 * offset, 2 * block_size);
        memcpy(resampler->history, buffer + block_size, history_bytes);
        filter_block(filter, buffer, filter.down - elapsed_ticks, output + output_count,
                     tick_count / filter.down);
        output_count += (size_t)(tick_count / filter.down);
        elapsed_ticks = tick_count % filter.down;
    }
    resampler->elapsed_ticks = elapsed_ticks;
    return output_count;
}
