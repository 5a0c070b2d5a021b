/* Operations shared by the two rules for `steady`. */
#ifndef LSIFT_STEADY_H
#define LSIFT_STEADY_H

#include "lsift_stages.h"

/* Sets `steady` to `label`. `lag` is limited so that onsets are strictly increasing. */
LSIFT_INLINE void lsift_switch_steady(lsift_stream_t *stream, int label, int32_t lag)
{
    stream->result.previous = stream->result.steady;
    stream->result.steady = (int16_t)label;
    stream->result.lag = (int16_t)lsift_min(lag, stream->steady.max_lag);
    stream->steady.max_lag = (int16_t)(stream->result.lag - 1);
}

/* Returns the lag of a change to `label` that has been observed for frame_count frames. It adds the
 * smaller score delay of the two classes; a change to silence dates from the first quiet hop. */
LSIFT_INLINE int32_t lsift_compute_class_lag(const lsift_state_t *state, int label,
                                             int32_t frame_count)
{
    const int16_t *delays = state->model->decide.delays;
    if (label == (state->model->classes - 1)) {
        return lsift_max(frame_count, state->stream.gate.quiet_hop_count);
    }
    return frame_count + lsift_min(delays[state->stream.result.steady], delays[label]);
}

/* lsift_update_steady for a model with a voice output. */
void lsift_apply_voice_rule(lsift_state_t *state);

#endif
