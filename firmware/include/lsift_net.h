/* Two-rate recurrent network. The main path steps every 2 or 4 hops. The larger context path steps
 * on the mean input of 4 or 8 main steps. */
#ifndef LSIFT_NET_H
#define LSIFT_NET_H

#define LSIFT_GRU_ROWS 3 /* rows per unit: reset gate, update gate, candidate */

/* A layer's table has 4 bytes per row besides its weights, and must fit in one C object. */
#if defined(PTRDIFF_MAX) && defined(LSIFT_USES_CONTEXT)
#if (LSIFT_GRU_ROWS * LSIFT_MAX_CONTEXT_UNITS * (LSIFT_MAX_CONTEXT_DENSE + 4)) > PTRDIFF_MAX
#error "the net is too large for this target's address space: use a smaller one, such as small"
#endif
#endif

/* Linear layer: Q8 inputs in [-8, 8], Q10 outputs. */
typedef struct {
    const int16_t *weights; /* in lsift_linear's layout: 8-bit weights, Q18 scales, Q10 biases */
    int16_t row_count;      /* both counts are padded to whole tiles */
    int16_t column_count;
} lsift_layer_tables_t;

/* One path: dense layer, GRU, linear output layer. */
typedef struct {
    lsift_layer_tables_t dense;
    lsift_layer_tables_t projection; /* GRU input projection */
    lsift_layer_tables_t recurrent;  /* GRU recurrent projection */
    lsift_layer_tables_t output;     /* logits in log2 */
} lsift_path_tables_t;

typedef struct {
    const int16_t *sigmoid; /* Q15, sampled at the midpoints of 512 intervals over [-8, 8] */
    lsift_inputs_tables_t inputs;
    lsift_standardise_tables_t standardise;
    lsift_path_tables_t main;
    lsift_path_tables_t context; /* its output is added to the main dense and output sums */
    const int16_t *schedule;     /* slice count for each hop of a context step */
    int16_t pooling_shift;       /* log2(main steps per context step); 0 without a context path */
    /* The first row of each named output in the output layer, or 0 if the net lacks it. */
    int16_t voice_row; /* the step's logit, then the next hop's intercept and slope */
    int16_t music_presence_row;
} lsift_net_tables_t;

#ifdef LSIFT_USES_CONTEXT
typedef struct {
    int32_t output[LSIFT_MAX_NET_DENSE + LSIFT_MAX_NET_OUTPUTS]; /* Q10 */
    LSIFT_ALIGNED int16_t pool[LSIFT_MAX_NET_INPUTS];            /* Q8 sum of main-step inputs */
    LSIFT_ALIGNED int16_t inputs[LSIFT_MAX_NET_INPUTS];          /* Q8 mean of the last full pool */
    LSIFT_ALIGNED int16_t dense[LSIFT_MAX_CONTEXT_DENSE];        /* Q8 */
    LSIFT_ALIGNED int16_t hidden_q8[LSIFT_MAX_CONTEXT_UNITS];    /* from the last complete step */
    int16_t hidden[LSIFT_MAX_CONTEXT_UNITS];                     /* Q15; updated slice by slice */
    int16_t next_row;  /* index into the dense rows followed by the GRU units */
    int16_t has_input; /* nonzero once `inputs` is valid */
} lsift_context_t;

/* Computes the slices scheduled for hop_index. Call it before the main path reads `output`. */
void lsift_context_advance(const lsift_net_tables_t *tables, lsift_context_t *state, int hop_index);

/* Adds `inputs`, of the main step that ends at hop_index, to the pool. */
void lsift_context_pool_inputs(const lsift_net_tables_t *tables, lsift_context_t *state,
                               int hop_index, const int16_t *inputs);
#endif

typedef struct {
#if LSIFT_MAX_NET_LONG_STEP
    /* Q10 recurrent projection. A 4-hop step computes it early, to balance the load of its hops. */
    int32_t recurrent[LSIFT_GRU_ROWS * LSIFT_MAX_NET_UNITS];
#endif
    int32_t voice_intercept; /* Q10; next hop's voice logit = intercept + slope x level change */
    int32_t voice_slope;
    LSIFT_ALIGNED int16_t features[LSIFT_MAX_NET_INPUTS]; /* concatenated block outputs */
    LSIFT_ALIGNED int16_t inputs[LSIFT_MAX_NET_INPUTS];   /* standardised `features`, Q8 */
    LSIFT_ALIGNED int16_t hidden_q8[LSIFT_MAX_NET_UNITS];
    int16_t hidden[LSIFT_MAX_NET_UNITS]; /* Q15 */
    int16_t hop_index;                   /* modulo 16, a multiple of every step length */
    lsift_inputs_t blocks;
#ifdef LSIFT_USES_CONTEXT
    lsift_context_t context;
#endif
} lsift_net_state_t;

extern const lsift_method_t lsift_net_method;
lsift_tracer_t lsift_net_trace;

#endif
