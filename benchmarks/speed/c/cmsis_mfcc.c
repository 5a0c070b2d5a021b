/* CMSIS-DSP's MFCC: frames in, cepstra out in Q7. Its framing and conversions are not counted. */
#include "library.h" /* the sources and tables written by cmsis.py */
#include "samples.h"

#define FRAME_SIZE 256

#ifdef Q15
#define TYPED(name) name##_q15
#define FROM_PCM(sample) (sample)
#define TO_Q7(cepstrum) (cepstrum)
static q15_t frame[FRAME_SIZE], cepstra[COEFFICIENT_COUNT];
static q31_t scratch[2 * FRAME_SIZE];
#else
#define TYPED(name) name##_f32
#define FROM_PCM(sample) ((sample) / 32768.0f)
#define TO_Q7(cepstrum) (int)((cepstrum) * 128)
static float frame[2 * FRAME_SIZE], cepstra[COEFFICIENT_COUNT], scratch[2 * FRAME_SIZE];
#endif

static TYPED(arm_mfcc_instance) instance;

__attribute__((noinline)) void run_counted_step(void)
{
    TYPED(arm_mfcc)(&instance, frame, cepstra, scratch);
}

void lsift_agent_serve(const lsift_port_t *port)
{
    static int16_t samples[FRAME_SIZE];
    TYPED(arm_mfcc_init_256)(&instance, BAND_COUNT, COEFFICIENT_COUNT, dct, first_bins, lengths,
                             weights, window);
    while (read_samples(port, samples, FRAME_SIZE)) {
        for (int i = 0; i < FRAME_SIZE; i++) frame[i] = FROM_PCM(samples[i]);
        run_counted_step();
        for (int i = 0; i < COEFFICIENT_COUNT; i++) write_value(port, TO_Q7(cepstra[i]));
    }
}
