/* Little-endian 16-bit I/O on the agent's port. */
#include "lsift_agent.h"

/* Returns 1 if `count` samples were read, or 0 at the end of the input. */
static int read_samples(const lsift_port_t *port, int16_t *samples, int count)
{
    for (int i = 0; i < count; i++) {
        const int low = port->read_byte(), high = port->read_byte();
        if (high < 0) return 0;
        samples[i] = (int16_t)(low | high << 8);
    }
    return 1;
}

static void write_value(const lsift_port_t *port, int value)
{
    port->write_byte((unsigned)value & 0xFF);
    port->write_byte((unsigned)value >> 8 & 0xFF);
}
