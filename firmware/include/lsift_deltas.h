/* Delta features: the regression slope of each MFCC over the last 2 x half_width + 1 frames. */
#ifndef LSIFT_DELTAS_H
#define LSIFT_DELTAS_H

typedef struct {
    int16_t half_width;
    int16_t shift;
    int16_t scale; /* Q(19 - shift): 1 / sum of the squared frame offsets */
} lsift_deltas_tables_t;

/* Running sums of one coefficient over the window. */
typedef struct {
    int32_t sum;
    int32_t weighted_sum; /* weight = frame offset from the window's centre x 2^shift */
} lsift_window_sums_t;

typedef struct {
    lsift_window_sums_t sums[LSIFT_MAX_COEFFICIENTS];
    int16_t deltas[LSIFT_MAX_COEFFICIENTS]; /* output, Q11 */
    int16_t oldest_index;                   /* into the ring buffer `history` */
    int16_t history[2 * LSIFT_MAX_DELTA_WIDTH + 1][LSIFT_MAX_COEFFICIENTS];
} lsift_deltas_t;

/* Slides the window by one frame of Q8 `mfcc` and updates state->deltas. */
void lsift_compute_deltas(const lsift_deltas_tables_t *tables, lsift_deltas_t *state,
                          const int16_t *mfcc, int coefficient_count);

#endif
