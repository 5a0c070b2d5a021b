/* Entry point for Frama-C's Eva: a proof by induction. From any filter state within the bounds in
 * for_each_bound, no input at any sample rate overflows or moves the state outside those bounds. */
#include <__fc_builtin.h>

#include "lsift_decimator.c"

#define FULL_SCALE (1 << 19)
#define SAMPLE_COUNT 27
#define STRIDE 2

static lsift_decimator_t decimator;

static void assume_bound(int32_t *value, int32_t bound)
{
    *value = Frama_C_interval(-bound, bound);
}

static void assert_bound(int32_t *value, int32_t bound)
{
    /*@ assert -bound <= *value <= bound; */
}

static void for_each_bound(void (*callback)(int32_t *, int32_t))
{
    callback(&decimator.half_band.newer_x, FULL_SCALE);
    callback(&decimator.half_band.newer_mid, FULL_SCALE * 3 / 2);
    callback(&decimator.half_band.newer_y, FULL_SCALE * 18);
    callback(&decimator.half_band.older_x, FULL_SCALE);
    callback(&decimator.half_band.older_y, FULL_SCALE * 4);
    for (int i = 0; i < 3; i++) {
        callback(&decimator.first_stage[i][0], FULL_SCALE);
        callback(&decimator.first_stage[i][1], FULL_SCALE * 7);
    }
}

int main(void)
{
    static const int32_t sample_rates[] = {8000, 16000, 24000, 32000, 48000};
    int16_t in[(SAMPLE_COUNT - 1) * STRIDE + 1], out[LSIFT_MAX_DECIMATED(SAMPLE_COUNT, 8000)];
    Frama_C_make_unknown((char *)in, sizeof in);
    lsift_decimator_set_rate(&decimator, 8000); /* this call and the next 2 fail */
    lsift_decimate(&decimator, in, SAMPLE_COUNT, 1, out, 0);
    lsift_decimator_init(&decimator, 44100);
    lsift_decimator_init(&decimator, 16000);
    lsift_decimator_set_rate(&decimator, 16000);
    lsift_decimator_init(NULL, 16000); /* this call and the next 5 fail */
    lsift_decimator_set_rate(NULL, 16000);
    lsift_decimate(&decimator, in, SAMPLE_COUNT, 1, out, 0);
    lsift_decimate(&decimator, in, SAMPLE_COUNT, 0, out, SAMPLE_COUNT);
    lsift_decimate(&decimator, NULL, SAMPLE_COUNT, 1, out, SAMPLE_COUNT);
    lsift_decimate(&decimator, in, SAMPLE_COUNT, 1, NULL, SAMPLE_COUNT);
    for (int i = 0; i < 5; i++) {
        const size_t capacity = LSIFT_MAX_DECIMATED(SAMPLE_COUNT, sample_rates[i]);
        lsift_decimator_set_rate(&decimator, sample_rates[i]);
        lsift_decimate(&decimator, in, SAMPLE_COUNT, 1, out, capacity);
        for_each_bound(assert_bound);
        for (int pending_count = 0; pending_count < decimator.factor; pending_count++) {
            for_each_bound(assume_bound);
            Frama_C_make_unknown((char *)decimator.pending, sizeof decimator.pending);
            decimator.pending_count = pending_count;
            lsift_decimate(&decimator, in, SAMPLE_COUNT, STRIDE, out, capacity);
            for_each_bound(assert_bound);
        }
    }
    return 0;
}
