/* Decimates wideband audio to the 8 kHz that lsift_push expects. Linked only when used.
 *
 * The passband is flat to 3,750 Hz, and attenuation is at least 40 dB from 4,500 Hz. Group delay in
 * the speech band is under 0.2 ms. Errors are as in linesift.h, and leave the state unchanged. */
#ifndef LSIFT_DECIMATOR_H
#define LSIFT_DECIMATOR_H

#include "linesift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Upper bound on the output count for `samples` input samples at `rate` Hz. At least 1, so it is a
 * valid array size. */
#define LSIFT_MAX_DECIMATED(samples, rate) (((samples) / ((rate) / 8000)) + 1)

/* Q4 delay elements of the 16 to 8 kHz half-band filter. One branch filters the newer sample of
 * each input pair, and the other the older sample; x is a branch's input and y its output. */
typedef struct {
    int32_t newer_x;
    int32_t newer_mid; /* output of the branch's first all-pass section */
    int32_t newer_y;
    int32_t older_x;
    int32_t older_y;
} lsift_half_band_t;

/* State of one channel. All members are private; the layout is exposed only for allocation. */
typedef struct {
    lsift_half_band_t half_band;
    int32_t first_stage[3][2]; /* Q4 previous input and output of each branch of the 16 kHz stage */
    int16_t pending[6];        /* input samples buffered for the next output */
    int16_t pending_count;
    int16_t factor;            /* input samples per output sample */
    int16_t is_primed;         /* nonzero after the first sample at the current rate */
} lsift_decimator_t;

/* Initialises a channel for `rate`: 8000, 16000, 24000, 32000 or 48000 Hz. Returns 0. */
int lsift_decimator_init(lsift_decimator_t *decimator, int32_t rate);

/* Changes the input rate in mid-stream, which drops less than one output sample. It is a no-op if
 * `rate` is unchanged, so it can be called for every packet. Returns 0. */
int lsift_decimator_set_rate(lsift_decimator_t *decimator, int32_t rate);

/* Decimates a block of any length from one channel. `stride` is 1 for mono, or the channel count
 * for interleaved audio. Returns the number of samples written to `out`. */
int lsift_decimate(lsift_decimator_t *decimator, const int16_t *in, size_t samples, size_t stride,
                   int16_t *out, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
