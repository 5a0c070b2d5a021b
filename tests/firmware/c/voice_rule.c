/* Runs the rule for `steady` alone. Reads int16 rows of label, voice, music_presence, quiet hop
 * count and scores from stdin, and writes rows of steady and lag to stdout. */
#include <stdio.h>
#include <string.h>

#include "lsift_model.h"
#include "lsift_stages.h"

int main(void)
{
    static lsift_state_t state;
    lsift_result_t *result = &state.stream.result;
    int16_t row[4 + LSIFT_MODEL_CLASSES];
    if (lsift_init(&state, &lsift_model) != 0) {
        return 1;
    }
    while (fread(row, sizeof row, 1, stdin) == 1) {
        result->label = row[0];
        result->voice = row[1];
        result->music_presence = row[2];
        state.stream.gate.quiet_hop_count = row[3];
        memcpy(result->scores, &row[4], LSIFT_MODEL_CLASSES * sizeof *row);
        lsift_update_steady(&state);
        fwrite(&result->steady, sizeof result->steady, 1, stdout);
        fwrite(&result->lag, sizeof result->lag, 1, stdout);
    }
    return 0;
}
