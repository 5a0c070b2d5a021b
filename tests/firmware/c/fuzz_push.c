/* libFuzzer target. The input encodes a sequence of pushes, skips, resets and setting changes.
 * block_state receives whole blocks and sample_state one sample per call; their results must
 * match. */
#include <assert.h>
#include <string.h>

#include "lsift_model.h"

#define MAX_SAMPLE_COUNT 1020

static lsift_state_t block_state, sample_state;

static int push_input(lsift_state_t *state, int opcode, const int16_t *pcm,
                      const unsigned char *octets, size_t sample_count, lsift_result_t *results,
                      size_t capacity)
{
    return opcode == 0   ? lsift_push_ulaw(state, octets, sample_count, results, capacity)
           : opcode == 1 ? lsift_push_alaw(state, octets, sample_count, results, capacity)
           : opcode == 2 ? lsift_skip(state, sample_count, results, capacity)
                         : lsift_push(state, pcm, sample_count, results, capacity);
}

static void apply_setting(lsift_state_t *state, int setting_index, int value)
{
    if (setting_index == 0) {
        lsift_reset(state);
    }
    if (setting_index == 1) {
        lsift_set_hangover(state, value);
    }
    if (setting_index == 2) {
        lsift_set_silence_level(state, -value);
    }
    if (setting_index >= 3) {
        lsift_set_bias(state, setting_index - 4, (value - 128) * 256);
    }
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    lsift_init(&block_state, &lsift_model);
    lsift_init(&sample_state, &lsift_model);
    /* Each command is an opcode byte, a length byte, a period byte, and `period` 16-bit samples
     * that are repeated to fill the block. */
    for (size_t period; size >= 3 && size >= 3 + 2 * (period = 1 + data[2] % 64u);
         size -= 3 + 2 * period, data += 3 + 2 * period) {
        const int opcode = data[0] % 8;
        if (opcode == 7) {
            apply_setting(&block_state, data[0] / 8, data[1]);
            apply_setting(&sample_state, data[0] / 8, data[1]);
            continue;
        }
        int16_t pcm[MAX_SAMPLE_COUNT];
        unsigned char octets[MAX_SAMPLE_COUNT];
        lsift_result_t results[LSIFT_MAX_RESULTS(MAX_SAMPLE_COUNT)], result;
        const size_t sample_count = data[1] * (1u + data[2] / 64u);
        for (size_t i = 0; i < sample_count; i++) {
            memcpy(&pcm[i], data + 3 + 2 * (i % period), 2);
            octets[i] = data[3 + i % period];
        }
        const int result_count = push_input(&block_state, opcode, pcm, octets, sample_count,
                                            results, LSIFT_MAX_RESULTS(sample_count));
        int result_index = 0;
        for (size_t i = 0; i < sample_count; i++) {
            if (!push_input(&sample_state, opcode, pcm + i, octets + i, 1, &result, 1)) {
                continue;
            }
            long score_sum = 0;
            for (int label = 0; label < LSIFT_MODEL_CLASSES; label++) {
                score_sum += result.scores[label];
            }
            assert(score_sum == LSIFT_SCORE_ONE);
            assert(lsift_label_name(&lsift_model, result.steady));
            assert(memcmp(result.scores, results[result_index].scores, sizeof result.scores) == 0);
            assert(result.steady == results[result_index++].steady);
        }
        assert(result_count == result_index);
    }
    return 0;
}
