/* libFuzzer target for the agent's parser.
 *
 * A fuzzer rarely produces a correct CRC, so the escape sequence 0xFE, kind, length wraps the
 * following bytes in a valid packet. For any data the agent must write only complete, valid
 * replies, and must reply to a subsequent HELLO. */
#include <assert.h>
#include <string.h>

#include "lsift_agent.h"

enum { SYNC_BYTE = 0xA5, PACKET_ESCAPE = 0xFE, HELLO = 1, MAX_KIND = 6 };
enum { HEADER_SIZE = 5, MAX_REQUEST_SIZE = 493 };

static uint8_t input[1 << 16], reply[1 << 16];
static size_t input_length, input_offset, reply_length;
static unsigned last_kind, last_serial;

static unsigned compute_crc(const uint8_t *bytes, size_t byte_count)
{
    unsigned value = 0xFFFF;
    while (byte_count--) {
        value ^= (unsigned)*bytes++ << 8;
        for (int bit = 0; bit < 8; bit++) {
            value = (value << 1 ^ (value & 0x8000 ? 0x1021 : 0)) & 0xFFFF;
        }
    }
    return value;
}

static void append_packet(uint8_t kind, uint8_t length, const uint8_t *payload, size_t payload_size)
{
    uint8_t *packet = memset(input + input_length, 0, HEADER_SIZE + length);
    memcpy(packet, (uint8_t[]){SYNC_BYTE, kind, 77, length, 0}, HEADER_SIZE);
    memcpy(packet + HEADER_SIZE, payload, length < payload_size ? length : payload_size);
    const unsigned crc = compute_crc(packet + 1, HEADER_SIZE - 1u + length);
    packet[HEADER_SIZE + length] = (uint8_t)crc;
    packet[HEADER_SIZE + length + 1] = (uint8_t)(crc >> 8);
    input_length += HEADER_SIZE + length + 2u;
}

/* Sets bits 8 to 14, which the agent must ignore. */
static int read_byte(void)
{
    assert(reply_length == 0);
    return input_offset < input_length ? input[input_offset++] | 0x7F00 : -1;
}

static void write_byte(unsigned octet)
{
    assert(octet <= 0xFF);
    reply[reply_length++] = (uint8_t)octet;
    if (reply_length < HEADER_SIZE ||
        reply_length < HEADER_SIZE + 2u + reply[3] + 256u * reply[4]) {
        return;
    }
    assert(reply[0] == SYNC_BYTE && reply[1] >= HELLO && reply[1] <= MAX_KIND);
    assert(compute_crc(reply + 1, reply_length - 3) ==
           reply[reply_length - 2] + 256u * reply[reply_length - 1]);
    last_kind = reply[1];
    last_serial = reply[2];
    reply_length = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const lsift_port_t port = {read_byte, write_byte, NULL};
    input_length = input_offset = reply_length = last_kind = 0;
    for (size_t i = 0; i < size && input_length < sizeof input / 2;) {
        if (data[i] == PACKET_ESCAPE && i + 3 <= size) {
            append_packet(data[i + 1], data[i + 2], data + i + 3, size - i - 3);
            i += 3u + data[i + 2];
        } else {
            input[input_length++] = data[i++];
        }
    }
    const size_t fuzz_length = input_length;
    memset(input + input_length, 0, MAX_REQUEST_SIZE);
    input_length += MAX_REQUEST_SIZE;
    append_packet(HELLO, 0, data, 0);
    lsift_agent_serve(&port);
    assert(reply_length == 0 && last_kind == HELLO && last_serial == 77);

    input_offset = 0, input_length = fuzz_length; /* repeat without the padding and the HELLO */
    lsift_agent_serve(&port);
    return 0;
}
