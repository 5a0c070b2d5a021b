/* Contract tests of the C API, for any model that is linked in. */
#include <assert.h>
#include <string.h>

#include "lsift_decimator.h"
#include "lsift_model.h"

static lsift_state_t state, snapshot;
static lsift_result_t results[4];
static int16_t square_wave[4 * LSIFT_HOP], zeros[LSIFT_HOP];

static void init_state(void)
{
    memset(&state, 0xA5, sizeof state);
    assert(lsift_init(&state, &lsift_model) == 0);
}

static void test_rejected_calls_preserve_state(void)
{
    lsift_model_t future_model = lsift_model;
    future_model.version++;
    assert(lsift_push(&snapshot, square_wave, 80, results, 4) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_set_hangover(&snapshot, 0) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_set_silence_level(&snapshot, 0) == LSIFT_ERROR_ARGUMENT);
    init_state();
    assert(lsift_push(&state, square_wave, 79, NULL, 0) == 0);
    memcpy(&snapshot, &state, sizeof state);

    assert(lsift_init(NULL, &lsift_model) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_init(&state, NULL) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_init(&state, &future_model) == LSIFT_ERROR_MODEL);
    assert(lsift_set_mfcc(NULL, 0) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_reset(NULL) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push(&state, NULL, 1, results, 4) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push_ulaw(&state, NULL, 1, results, 4) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push_alaw(&state, NULL, 1, results, 4) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push(&state, square_wave, 1, NULL, 4) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push(&state, square_wave, 1, results, 0) == LSIFT_ERROR_CAPACITY);
    assert(lsift_push(&state, square_wave, 81, results, 1) == LSIFT_ERROR_CAPACITY);
    assert(lsift_skip(&state, SIZE_MAX, results, SIZE_MAX) == LSIFT_ERROR_CAPACITY);
    assert(lsift_set_bias(&state, LSIFT_MODEL_SILENCE, 0) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_set_bias(&state, 0, 32 * LSIFT_BIAS_ONE) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_set_hangover(&state, -1) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_set_silence_level(&state, 1) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_push(&state, NULL, 0, NULL, 0) == 0);
    assert(memcmp(&snapshot, &state, sizeof state) == 0);

    assert(lsift_push(&state, square_wave, 81, results, LSIFT_MAX_RESULTS(81)) == 2);
    assert(!lsift_label_name(&lsift_model, -1));
    assert(!lsift_label_name(&lsift_model, LSIFT_MODEL_CLASSES));
    assert(strcmp(lsift_label_name(&lsift_model, LSIFT_MODEL_SILENCE), "silence") == 0);
}

static lsift_result_t push_hop(const int16_t *hop)
{
    assert(lsift_push(&state, hop, LSIFT_HOP, results, 1) == 1);
    return results[0];
}

/* White noise at a random level. Unlike square_wave, it keeps the logits of every model close
 * enough for a bias to select the label. */
static lsift_result_t push_noise_hop(void)
{
    static uint32_t lcg_state = 1;
    int16_t hop[LSIFT_HOP];
    const int32_t divisor = 1 + (int32_t)(lcg_state >> 30);
    for (int i = 0; i < LSIFT_HOP; i++) {
        lcg_state = lcg_state * 1664525u + 1013904223u;
        hop[i] = (int16_t)(((int32_t)(lcg_state >> 16) - 32768) / divisor);
    }
    return push_hop(hop);
}

static void test_settings_apply_immediately_and_survive_reset(void)
{
    init_state();
    assert(lsift_set_silence_level(&state, -23) == 0 && lsift_reset(&state) == 0);
    assert(push_hop(square_wave).label == LSIFT_MODEL_SILENCE); /* its level is -24 dBov */
    assert(lsift_set_silence_level(&state, -25) == 0);
    assert(push_hop(square_wave).label != LSIFT_MODEL_SILENCE);
    assert(results[0].steady == LSIFT_MODEL_SILENCE);

    assert(lsift_set_hangover(&state, 0) == 0);
    for (int i = 0; i < 100; i++) {
        push_noise_hop();
    }
    for (int expected = 0; expected < 2; expected++) {
        for (int label = 0; label < LSIFT_MODEL_SILENCE; label++) {
            const int bias_nats = label == expected ? 31 : -31;
            assert(lsift_set_bias(&state, label, bias_nats * LSIFT_BIAS_ONE) == 0);
        }
        assert(push_noise_hop().steady == expected);
    }
}

/* Frame counters saturate at INT16_MAX; every other counter in the state is a ring buffer index. */
static void test_frame_counters_saturate(void)
{
    init_state();
    assert(lsift_set_hangover(&state, 30000) == 0);
    assert(lsift_set_bias(&state, 0, 31 * LSIFT_BIAS_ONE) == 0);
    for (int i = 0; i < 200; i++) {
        assert(push_hop(square_wave).steady == LSIFT_MODEL_SILENCE);
    }
    state.stream.steady.hangover.label_frame_count = INT16_MAX;
    assert(push_hop(square_wave).steady == results[0].label);

    assert(lsift_set_hangover(&state, 0) == 0);
    for (long i = 0; i < 34000; i++) {
        assert(lsift_skip(&state, LSIFT_HOP, results, 1) == 1);
        assert(results[0].steady == LSIFT_MODEL_SILENCE || i < 100);
    }
    assert(state.stream.gate.quiet_hop_count == INT16_MAX);
    assert(state.stream.steady.max_lag == INT16_MAX);
    assert(push_hop(zeros).steady == LSIFT_MODEL_SILENCE);
}

static void test_rejected_decimator_calls_preserve_state(void)
{
    static lsift_decimator_t decimator, saved;
    int16_t out[LSIFT_MAX_DECIMATED(11, 48000)];
    assert(lsift_decimate(&decimator, square_wave, 1, 1, out, 2) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimator_set_rate(&decimator, 16000) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimator_init(&decimator, 48000) == 0);
    assert(lsift_decimate(&decimator, square_wave, 5, 1, NULL, 0) == 0);
    memcpy(&saved, &decimator, sizeof saved);

    assert(lsift_decimator_init(NULL, 16000) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimator_init(&decimator, 0) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimator_set_rate(&decimator, 40000) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimator_set_rate(&decimator, 48000) == 0);
    assert(lsift_decimate(&decimator, NULL, 1, 1, out, 2) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimate(&decimator, square_wave, 1, 0, out, 2) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimate(&decimator, square_wave, 1, 1, NULL, 2) == LSIFT_ERROR_ARGUMENT);
    assert(lsift_decimate(&decimator, square_wave, 7, 1, out, 1) == LSIFT_ERROR_CAPACITY);
    assert(lsift_decimate(&decimator, square_wave, SIZE_MAX, 1, out, SIZE_MAX) ==
           LSIFT_ERROR_CAPACITY);
    assert(memcmp(&saved, &decimator, sizeof saved) == 0);
    assert(lsift_decimate(&decimator, square_wave, 11, 1, out,
                          LSIFT_MAX_DECIMATED(11, 48000)) == 2);
}

static void test_decimator_stride_selects_channel(int32_t sample_rate)
{
    int16_t stereo[2 * 101], right[101], expected[102], actual[102];
    lsift_decimator_t mono, interleaved;
    for (int i = 0; i < 101; i++) {
        right[i] = (int16_t)(i * i * i % 9973);
        stereo[2 * i] = square_wave[i];
        stereo[2 * i + 1] = right[i];
    }
    assert(lsift_decimator_init(&mono, sample_rate) == 0);
    assert(lsift_decimator_init(&interleaved, sample_rate) == 0);
    for (int block = 0; block < 3; block++) {
        const int output_count = lsift_decimate(&mono, right, 101, 1, expected, 102);
        assert(output_count >= 16);
        assert(lsift_decimate(&interleaved, &stereo[1], 101, 2, actual, 102) == output_count);
        assert(memcmp(actual, expected, (size_t)output_count * sizeof *actual) == 0);
    }
}

int main(void)
{
    for (int i = 0; i < 4 * LSIFT_HOP; i++) {
        square_wave[i] = i & 4 ? 2048 : -2048;
    }
    test_rejected_calls_preserve_state();
    test_settings_apply_immediately_and_survive_reset();
    test_frame_counters_saturate();
    test_rejected_decimator_calls_preserve_state();
    test_decimator_stride_selects_channel(8000);
    for (int32_t rate = 16000; rate <= 48000; rate += rate < 32000 ? 8000 : 16000) {
        test_decimator_stride_selects_channel(rate);
    }
    return 0;
}
