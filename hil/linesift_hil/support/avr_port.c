/* The agent's port under simavr, which has no input: the requests are read from flash, and the
 * replies are written to the UART as hex lines. Timer 1 counts the cycles. */
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>

#include "lsift_agent.h"

#define MAX_LINE_OCTETS 64 /* simavr splits longer lines */

extern const unsigned char requests[], requests_end[];

static uint32_t input_address;
static unsigned char column;
static volatile uint16_t overflow_count;

ISR(TIMER1_OVF_vect) { overflow_count++; }

static uint32_t read_cycles(void)
{
    uint16_t high, low;
    do {
        high = overflow_count;
        low = TCNT1;
    } while (high != overflow_count || low > 0xFFF0 || low < 16); /* races with the overflow ISR */
    return (uint32_t)high << 16 | low;
}

/* No status polling: simavr accepts each character immediately, and throttles a polling loop. */
static void print_char(unsigned character) { UDR0 = (unsigned char)character; }
static void print_digit(unsigned value) { print_char(value + (value < 10 ? '0' : 'a' - 10)); }

static void end_line(void)
{
    if (column) {
        print_char('\n');
    }
    column = 0;
}

static void write_byte(unsigned octet)
{
    if (!column) {
        print_char('@');
    }
    print_digit(octet >> 4);
    print_digit(octet & 15);
    if (++column == MAX_LINE_OCTETS) {
        end_line();
    }
}

static int read_byte(void)
{
    end_line();
    if (input_address == pgm_get_far_address(requests_end)) {
        return -1;
    }
    return pgm_read_byte_far(input_address++);
}

int main(void)
{
    static const lsift_port_t port = {read_byte, write_byte, read_cycles};
    input_address = pgm_get_far_address(requests);
    UCSR0B = 1 << TXEN0;
    TIMSK1 = 1 << TOIE1;
    TCCR1B = 1 << CS10;
    sei();
    lsift_agent_serve(&port);
    end_line();
    cli();
    sleep_mode(); /* with interrupts disabled, this ends the simulation */
}
