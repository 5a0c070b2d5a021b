/* Packet processing for linesift.Stream, at any sample rate and encoding. Included after resample.c
 * in the host engine's single translation unit. */
#include "linesift.h"

typedef struct {
    const int16_t *decode_table;  /* the PCM value of each octet; NULL unless bytes are G.711 */
    lsift_resampler_t *resampler; /* NULL at 8 kHz */
    int accepts_pcm_bytes;        /* bytes are native int16, and no partial sample is pending */
} lsift_converter_t;

/* Each value is the size of a sample in bytes. */
typedef enum {
    FORMAT_UNSUPPORTED = 0,
    FORMAT_OCTETS = 1,
    FORMAT_PCM = 2,
    FORMAT_FLOATS = 4
} lsift_sample_format_t;

static void prefetch_range(const void *start, const void *end)
{
#ifdef __GNUC__
    for (uintptr_t line = (uintptr_t)start & ~(uintptr_t)63; line < (uintptr_t)end; line += 64) {
        __builtin_prefetch((const void *)line, 1);
    }
#endif
}

#define PREFETCH_ARRAY(array, count) prefetch_range(array, &(array)[count])

/* On a server, other streams evict `state` from the cache between packets, and one batch of
 * prefetches is much faster than serial cache misses. The host's arrays are sized for the largest
 * net, so only the part that the model uses is prefetched. */
static void prefetch_state(const lsift_state_t *state)
{
    const lsift_net_state_t *net = &state->stream.method.net;
    prefetch_range(state, net);
    if (state->model->method == &lsift_net_method) {
        const lsift_net_tables_t *tables = state->model->tables;
        const lsift_path_tables_t *path = &tables->main, *context = &tables->context;
        prefetch_range(&net->hop_index, &net->context);
        PREFETCH_ARRAY(net->context.output, context->output.row_count);
        PREFETCH_ARRAY(net->features, path->dense.column_count);
        PREFETCH_ARRAY(net->inputs, path->dense.column_count);
        PREFETCH_ARRAY(net->hidden, path->recurrent.column_count);
        PREFETCH_ARRAY(net->hidden_q8, path->recurrent.column_count);
        PREFETCH_ARRAY(net->recurrent, path->recurrent.row_count);
        prefetch_range(&net->context.next_row, &net->context.has_input + 1);
        PREFETCH_ARRAY(net->context.pool, context->dense.column_count);
        PREFETCH_ARRAY(net->context.dense, context->dense.row_count);
        PREFETCH_ARRAY(net->context.hidden, context->recurrent.column_count);
        PREFETCH_ARRAY(net->context.hidden_q8, context->recurrent.column_count);
    }
}

/* Converts float32 samples to `pcm`, rounding as Python's to_pcm does. Returns 1 if all are in
 * [-1, 1]. Otherwise `pcm` is invalid, and the caller clips or rejects the input. */
static int convert_floats(const char *floats, size_t sample_count, int16_t *pcm)
{
    int is_in_range = 1;
    for (size_t i = 0; i < sample_count; i++) {
        float value;
        uint32_t bits;
        memcpy(&value, floats + i * sizeof value, sizeof value);
        is_in_range &= (value >= -1) & (value <= 1);
        value += 384; /* in [256, 512), one ULP is 2^-15 */
        memcpy(&bits, &value, sizeof bits);
        pcm[i] = lsift_sat16((int32_t)(bits & 0x7FFFFF) - 0x400000);
    }
    return is_in_range;
}

/* Returns the length that convert_samples needs: the resampled, then the decoded samples. */
static size_t compute_scratch_length(const lsift_converter_t *converter, size_t sample_count)
{
    if (converter->resampler == NULL) {
        return sample_count;
    }
    const lsift_polyphase_t *filter = &converter->resampler->filter;
    return (size_t)((uint64_t)sample_count * filter->up / filter->down) + 4 + sample_count;
}

/* Decodes and resamples `input` to the start of `scratch`, and returns the output count. Returns
 * -1, with the resampler unchanged, if a float is outside [-1, 1]. */
static ptrdiff_t convert_samples(const lsift_converter_t *converter, const void *input,
                                 lsift_sample_format_t format, size_t sample_count,
                                 int16_t *scratch)
{
    int16_t *decoded = scratch + compute_scratch_length(converter, sample_count) - sample_count;
    if (format == FORMAT_OCTETS) {
        const int16_t *decode_table = converter->decode_table;
        LSIFT_UNROLL(8)
        for (size_t i = 0; i < sample_count; i++) {
            decoded[i] = decode_table[((const unsigned char *)input)[i]];
        }
    } else if (format == FORMAT_FLOATS && !convert_floats(input, sample_count, decoded)) {
        return -1;
    }
    if (converter->resampler == NULL) {
        return sample_count;
    }
    return lsift_resample(converter->resampler, format == FORMAT_PCM ? input : decoded,
                          sample_count, scratch);
}

/* Calls lsift_push, and returns whether the steady label changes in any result. */
static int push_and_find_events(lsift_state_t *state, const int16_t *pcm, size_t sample_count,
                                lsift_result_t *results, size_t capacity)
{
    prefetch_state(state);
    const int result_count = lsift_push(state, pcm, sample_count, results, capacity);
    int has_events = 0;
    for (int i = 0; i < result_count; i++) {
        has_events |= results[i].lag != 0;
    }
    return has_events;
}
