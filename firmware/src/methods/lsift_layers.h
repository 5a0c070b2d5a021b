/* Layers shared by the net's main and context paths. Sums are Q10, within 2^23. */
#ifndef LSIFT_LAYERS_H
#define LSIFT_LAYERS_H

#include "linesift.h"
#ifdef LSIFT_USES_LAYERS

/* Computes row_count weighted sums, starting at first_row. Both are multiples of 4. */
void lsift_apply_layer(const lsift_layer_tables_t *layer, const int16_t *inputs, int first_row,
                       int row_count, int32_t *sums);

/* Clips `sums` to [0, 8] and converts them to Q8. value_count is a multiple of 8. */
void lsift_apply_relu(const int32_t *sums, int value_count, int16_t *outputs);

/* Updates the Q15 `hidden` state of unit_count units from the input and recurrent projections. */
void lsift_update_gru(const int16_t *sigmoid_table, const int32_t *projection,
                      const int32_t *recurrent, int unit_count, int16_t *hidden);

/* Rounds the Q15 GRU state to Q8, the input format of a layer. unit_count is a multiple of 8. */
void lsift_convert_hidden_to_q8(const int16_t *hidden, int unit_count, int16_t *hidden_q8);

#endif
#endif
