/* Input feature blocks of the net. Only the blocks that a generated model uses are compiled. */
#ifndef LSIFT_INPUTS_H
#define LSIFT_INPUTS_H

#define LSIFT_LOW_CEPSTRA 7     /* maximum count of low-order MFCCs that a block outputs */
#define LSIFT_POOLED_BANDS 3    /* mel bands per pooled band */
#define LSIFT_MINIMUM_WINDOWS 4 /* 20-step windows in the history of a running minimum */

typedef struct {
    int16_t current_min; /* minimum of the incomplete window */
    int16_t history_min; /* minimum of window_minima */
    int16_t window_minima[LSIFT_MINIMUM_WINDOWS];
} lsift_minimum_t;

/* State of all blocks, carried between hops. */
typedef struct {
    int16_t has_history;    /* nonzero after the first step */
    int16_t previous_level; /* level of the previous hop, minus LSIFT_MIN_LEVEL */
#ifdef LSIFT_USES_HARMONICS
    lsift_harmonics_t harmonics;
#endif
#ifdef LSIFT_USES_MEL_SHAPE_BLOCK
    int32_t mel_means[LSIFT_MAX_BANDS]; /* Q14 */
#endif
#ifdef LSIFT_USES_BAND_SNR_BLOCK
    lsift_minimum_t band_floors[LSIFT_MAX_BANDS / LSIFT_POOLED_BANDS];
    int16_t band_floors_age;
#endif
#ifdef LSIFT_USES_MEL_CHANGE_BLOCK
    int16_t previous_mel[LSIFT_MAX_BANDS];
#endif
#ifdef LSIFT_USES_LEVELS_BLOCK
    lsift_minimum_t level_extremes[2]; /* running minima of level and -level */
    int16_t level_extremes_age;
    int16_t previous_step_level;
#endif
#ifdef LSIFT_USES_CEPSTRAL_SHAPE_BLOCK
    int32_t cepstral_sums[LSIFT_LOW_CEPSTRA];  /* Q8, accumulated over the current step */
    int32_t cepstral_means[LSIFT_LOW_CEPSTRA]; /* Q14 */
#endif
#ifdef LSIFT_USES_CEPSTRAL_CHANGE_BLOCK
    int32_t cepstral_changes[LSIFT_LOW_CEPSTRA]; /* Q9, accumulated over the current step */
#endif
#ifdef LSIFT_USES_CEPSTRAL_FLUX_BLOCK
    uint32_t cepstral_flux; /* Q16, accumulated over the current step */
    int16_t previous_mfcc[LSIFT_MAX_COEFFICIENTS];
#endif
} lsift_inputs_t;

/* Per-hop arguments of a block. */
typedef struct {
    const lsift_frontend_tables_t *frontend;
    const lsift_features_t *features;
    int phase; /* hop index within the step */
} lsift_hop_t;

typedef struct {
    /* Must have written all of the block's `values` after the last hop of the step. */
    void (*compute_values)(const lsift_hop_t *hop, lsift_inputs_t *state, int16_t *values);
    unsigned phase_mask; /* bit n set: compute_values is called in phase n */
} lsift_input_block_t;

typedef struct {
    const lsift_input_block_t *const *blocks;
    const int16_t *offsets; /* index of each block's first value */
    int16_t block_count;
    int16_t hops_per_step;  /* 2 or 4 */
    int16_t uses_harmonics; /* nonzero if any block reads the harmonic features */
} lsift_inputs_tables_t;

/* Blocks for 2 hops per step. */
extern const lsift_input_block_t lsift_harmonics_block;
extern const lsift_input_block_t lsift_mel_shape_block;
extern const lsift_input_block_t lsift_band_snr_block;
extern const lsift_input_block_t lsift_mel_change_block;
extern const lsift_input_block_t lsift_levels_block;

/* Blocks for 4 hops per step. */
extern const lsift_input_block_t lsift_cepstral_shape_block;
extern const lsift_input_block_t lsift_cepstral_change_block;
extern const lsift_input_block_t lsift_cepstral_flux_block;
extern const lsift_input_block_t lsift_mean_harmonics_block;

/* Runs the blocks that are scheduled in hop->phase. `values` is their concatenated output. */
void lsift_compute_inputs(const lsift_inputs_tables_t *tables, const lsift_hop_t *hop,
                          lsift_inputs_t *state, int16_t *values);

#endif
