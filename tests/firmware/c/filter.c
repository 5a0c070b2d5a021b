/* Reads audio from stdin, and writes each frame's label and MFCCs to stdout. The last argument is
 * the encoding: p for PCM, u for mu-law, a for A-law. */
#include <stdio.h>

#include "lsift_model.h"

int main(int argc, char **argv)
{
    static lsift_state_t state;
    lsift_result_t results[LSIFT_MAX_RESULTS(200)];
    int16_t pcm[200];
    const unsigned char *octets = (const unsigned char *)pcm;
    const char encoding = argv[argc - 1][0];
    size_t sample_count;
    if (lsift_init(&state, &lsift_model) != 0) {
        return 1;
    }
    while ((sample_count = fread(pcm, encoding == 'p' ? 2 : 1, 200, stdin)) > 0) {
        const int result_count =
            encoding == 'u'   ? lsift_push_ulaw(&state, octets, sample_count, results, 3)
            : encoding == 'a' ? lsift_push_alaw(&state, octets, sample_count, results, 3)
                              : lsift_push(&state, pcm, sample_count, results, 3);
        for (int i = 0; i < result_count; i++) {
            fwrite(&results[i].label, 2, 1, stdout);
            fwrite(results[i].mfcc, 2, LSIFT_MODEL_COEFFICIENTS, stdout);
        }
    }
    return 0;
}
