/* Threshold classifier on P-sigma, a measure of the variability of the distances between deltas. */
#ifndef LSIFT_PSIGMA_H
#define LSIFT_PSIGMA_H

typedef struct {
    const int16_t *slopes;  /* per class: logit = slope x log P + offset */
    const int32_t *offsets; /* log2, Q10: cumulative sums of the thresholds */
    lsift_deltas_tables_t deltas;
    int16_t c1_index;          /* 1 if the MFCCs include c0, otherwise 0 */
    int16_t window_length;     /* frames */
    int16_t length_reciprocal; /* Q15: 1 / window_length */
    int16_t log_length;        /* log2(window_length), Q10 */
} lsift_psigma_tables_t;

typedef struct {
    int32_t log_p;        /* output: log2, Q10 */
    uint32_t sum_bound;   /* upper bound on either column sum of `distances` / 256; below 2^31 */
    int16_t oldest_index; /* row of the ring buffer `distances` */
    int16_t lag1_index;   /* row of previous_deltas that holds the previous frame */
    int16_t previous_deltas[2][LSIFT_MAX_COEFFICIENTS];
    uint32_t distances[LSIFT_MAX_PSIGMA_LENGTH][2]; /* Q22 squared distances at lags 1 and 2 */
    lsift_deltas_t deltas;
} lsift_psigma_state_t;

extern const lsift_method_t lsift_psigma_method;
lsift_tracer_t lsift_psigma_trace;

#endif
