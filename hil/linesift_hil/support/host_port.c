/* The agent's port on an emulator's standard input and output. Host calls are slow, so both
 * directions are buffered. */
#include "host.h"
#include "lsift_agent.h"

static unsigned char input[4096], output[4096];
static size_t input_offset, input_length, output_length;

static void flush_output(void)
{
    for (size_t offset = 0, byte_count; offset < output_length; offset += byte_count) {
        byte_count = host_write(output + offset, output_length - offset);
        if (!byte_count) {
            host_exit(1);
        }
    }
    output_length = 0;
}

static int read_byte(void)
{
    if (input_offset == input_length) {
        flush_output();
        input_offset = 0;
        input_length = host_read(input, sizeof input);
    }
    return input_length ? input[input_offset++] : -1;
}

static void write_byte(unsigned octet)
{
    output[output_length++] = (unsigned char)octet;
    if (output_length == sizeof output) {
        flush_output();
    }
}

int main(void)
{
    static const lsift_port_t port = {read_byte, write_byte, NULL};
    lsift_agent_serve(&port);
    flush_output();
    return 0;
}
