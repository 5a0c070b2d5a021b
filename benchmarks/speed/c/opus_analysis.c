/* The speech/music analysis of the Opus encoder, alone: 20 ms at 16 kHz in, a probability out. */
#include "analysis.h"
#include "modes.c"

#define RATE 16000
#define PACKET_SIZE 320

static TonalityAnalysisState state;
static const CELTMode mode = {.mdct.kfft = {&fft_state48000_960_0}}; /* the only field read */

/* Analyses one packet and returns the probability of music. */
__attribute__((noipa)) float run_counted_step(const opus_int16 *pcm)
{
    AnalysisInfo info;
    run_analysis(&state, &mode, pcm, PACKET_SIZE, PACKET_SIZE, 0, -2, 1, RATE, 16, downmix_int,
                 &info);
    return info.valid ? info.music_prob : 1;
}

#ifdef HOST
__attribute__((visibility("default")))
void compute_music_probabilities(const opus_int16 *pcm, int packet_count, float *probabilities)
{
    tonality_analysis_init(&state, RATE);
    for (int i = 0; i < packet_count; i++) {
        probabilities[i] = run_counted_step(pcm + i * PACKET_SIZE);
    }
}
#else
#include "samples.h"

/* Writes the size of the state, then a probability in Q14 for each packet. */
void lsift_agent_serve(const lsift_port_t *port)
{
    static int16_t pcm[PACKET_SIZE];
    tonality_analysis_init(&state, RATE);
    write_value(port, sizeof state);
    while (read_samples(port, pcm, PACKET_SIZE)) {
        write_value(port, (int)(run_counted_step(pcm) * 16384));
    }
}
#endif
