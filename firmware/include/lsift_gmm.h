/* One diagonal-covariance GMM per class. The logits are moving averages of the log-likelihoods. */
#ifndef LSIFT_GMM_H
#define LSIFT_GMM_H

/* A Gaussian's log density is quadratic in x, so one matrix product with (x, x^2) evaluates all. */
typedef struct {
    const int16_t *polynomials; /* tiled, one row per Gaussian; each class padded to whole tiles */
    const int16_t *shifts;      /* right shift from each row's sum to log2, Q10 */
    const int32_t *constants;   /* log density at x = 0; log2, Q10 */
    lsift_standardise_tables_t standardise;
    lsift_deltas_tables_t deltas;
    int16_t mfcc_count;     /* inputs are the last mfcc_count MFCCs, then all deltas, if used */
    int16_t gaussian_count; /* per class */
    int16_t subtract_mean;  /* nonzero to subtract a running mean from the inputs */
    int16_t average_length; /* of the moving average, in frames */
    int16_t average_scale;  /* 2^(14 + average_shift) / average_length */
    int16_t average_shift;
} lsift_gmm_tables_t;

typedef struct {
    LSIFT_ALIGNED int16_t terms[LSIFT_PAD_COLUMNS(2 * LSIFT_MAX_GMM_INPUTS)]; /* x Q12, x^2 Q8 */
    int32_t means[LSIFT_MAX_GMM_INPUTS]; /* Q20 running means */
    int32_t sums[LSIFT_MAX_CLASSES - 1]; /* column sums of `history` */
    int16_t newest_index;                /* into the ring buffer `history` */
    lsift_deltas_t deltas;
    int32_t history[LSIFT_MAX_AVERAGE][LSIFT_MAX_CLASSES - 1]; /* log-likelihoods: log2, Q10 */
} lsift_gmm_state_t;

extern const lsift_method_t lsift_gmm_method;
lsift_tracer_t lsift_gmm_trace;

#endif
