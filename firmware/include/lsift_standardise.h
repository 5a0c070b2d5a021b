/* Standardises features to zero mean and unit variance, saturating at 8 standard deviations. */
#ifndef LSIFT_STANDARDISE_H
#define LSIFT_STANDARDISE_H

typedef struct {
    const int16_t *scales; /* Q12 output = (feature x scale + offset) >> shift */
    const int32_t *offsets;
    int16_t shift;
    int16_t feature_count;
} lsift_standardise_tables_t;

/* Standardises `features` in place, to Q12. */
void lsift_standardise_features(const lsift_standardise_tables_t *tables, int16_t *features);

/* Writes Q8 `inputs`. Processes a multiple of 8 features, to which the tables are zero-padded. */
void lsift_standardise_features_q8(const lsift_standardise_tables_t *tables,
                                   const int16_t *features, int16_t *inputs);

#endif
