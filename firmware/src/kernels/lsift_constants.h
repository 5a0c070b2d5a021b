/* Lookup tables shared by all models, defined in the generated lsift_constants.c. */
#ifndef LSIFT_CONSTANTS_H
#define LSIFT_CONSTANTS_H

#include "linesift.h"

extern const int16_t lsift_log2_table[128]; /* Q10: log2((128.5 + i) x 2^24) */
extern const uint16_t lsift_exp2_table[64]; /* Q15: 2^(-i / 64) */

/* FFT twiddle factors as Q15 (re, im) pairs, where W(n) = e^(-2 pi j / n). */
extern const int16_t lsift_twiddles[3 * 32 * 2];   /* W(128)^(k i) for k = 1 to 3, i = 0 to 31 */
extern const int16_t lsift_split_twiddles[64 * 2]; /* -j W(256)^k for k = 1 to 64 */

#endif
