/* Nearest-template classifier: dynamic time warping (DTW) of a sliding clip of the stream. */
#ifndef LSIFT_DTW_H
#define LSIFT_DTW_H

#define LSIFT_DTW_POOL 8 /* frames averaged into one DTW step */
/* Steps between successive clips. Matching a clip takes 1 hop of setup plus 1 hop per step. */
#define LSIFT_DTW_STRIDE(step_count) ((step_count) / LSIFT_DTW_POOL + 1)

typedef struct {
    const int16_t *templates; /* Q6; one tiled matrix per step, with one row per template */
    const int32_t *energies;  /* Q12 sum of squares of each row of `templates`; not padded */
    int16_t template_count;   /* over all classes; each class's templates are contiguous */
    int16_t templates_per_class;
    int16_t step_count;
    int16_t band_radius;           /* Sakoe-Chiba band: maximum offset from the diagonal */
    int16_t uses_improved_mfcc;    /* nonzero to apply the Gaussian weighting of improved MFCC */
    int16_t step_count_reciprocal; /* Q18 */
    int16_t log_width_offset;      /* log2, Q10: log_widths - log2(sum of squared deviations) */
    int16_t sharpness;             /* Q8: logit = -sharpness x log distance */
} lsift_dtw_tables_t;

typedef struct {
    int32_t pool[LSIFT_MAX_COEFFICIENTS]; /* Q8 MFCCs, accumulated over the current step */
    /* log2, Q10: squared deviation at which each coefficient's Gaussian weight is 2^-32 */
    int32_t log_widths[LSIFT_MAX_COEFFICIENTS];
    /* Q7 path costs of the band's last row, with an unreachable sentinel cell at each end */
    int32_t costs[(2 * LSIFT_MAX_DTW_BAND) + 3][LSIFT_MAX_TEMPLATES];
    int16_t means[LSIFT_MAX_COEFFICIENTS];
    int16_t distances[LSIFT_MAX_TEMPLATES]; /* log2, Q10: from the last clip to each template */
    int16_t phase;                          /* hops since the clip was last advanced */
    int16_t valid_step_count;               /* steps in the clip, excluding repeated padding */
    /* Q6: the clip, followed by the steps of the next stride */
    int16_t clip[LSIFT_MAX_DTW_STEPS + LSIFT_DTW_STRIDE(LSIFT_MAX_DTW_STEPS)]
                [LSIFT_MAX_COEFFICIENTS];
} lsift_dtw_state_t;

extern const lsift_method_t lsift_dtw_method;
lsift_tracer_t lsift_dtw_trace;

#endif
