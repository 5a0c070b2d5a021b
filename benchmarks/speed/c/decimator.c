/* The decimator alone: 10 ms of one channel in, 80 samples out. RATE comes from the build. */
#include "lsift_decimator.h"
#include "samples.h"

static lsift_decimator_t decimator;

void lsift_agent_serve(const lsift_port_t *port)
{
    static int16_t in[RATE / 100], out[LSIFT_HOP];
    lsift_decimator_init(&decimator, RATE);
    while (read_samples(port, in, RATE / 100)) {
        const int count = lsift_decimate(&decimator, in, RATE / 100, 1, out, LSIFT_HOP);
        for (int i = 0; i < count; i++) {
            write_value(port, out[i]);
        }
    }
}
