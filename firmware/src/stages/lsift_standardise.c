/* Standardises features to zero mean and unit variance. */
#include "lsift_kernels.h"
#ifdef LSIFT_USES_STANDARDISE

/* Products are within 2^30, and the generator bounds the offsets to 2^30. */

#ifdef LSIFT_USES_GMM
void lsift_standardise_features(const lsift_standardise_tables_t *tables, int16_t *features)
{
    const int16_t *scale = tables->scales;
    const int32_t *offset = tables->offsets;
    const int shift = tables->shift;
    const int16_t *end = &features[tables->feature_count];
    do {
        *features = lsift_sat16((lsift_mul16(*features, *scale++) + *offset++) >> shift);
        features++;
    } while (features != end);
}
#endif

#ifdef LSIFT_USES_NET
#include "lsift_net_kernels.h"

void lsift_standardise_features_q8(const lsift_standardise_tables_t *tables,
                                   const int16_t *features, int16_t *inputs)
{
    const int padded_count = LSIFT_PAD_COLUMNS(tables->feature_count);
    lsift_scale(features, tables->scales, tables->offsets, padded_count, tables->shift, inputs);
}
#endif

#endif
