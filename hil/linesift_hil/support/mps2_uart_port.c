/* The agent's port on a UART, for Arm's MPS2 boards. Use it as a template for other boards. */
#include <stddef.h>

#include "lsift_agent.h"

typedef struct { volatile uint32_t data, status, control, interrupts, divider; } uart_t;
typedef struct { volatile uint32_t control, value, reload; } timer_t;
#define UART ((uart_t *)0x40004000)
#define TIMER ((timer_t *)0x40000000)
enum { TX_FULL = 1, RX_FULL = 2, TX_ENABLE = 1, RX_ENABLE = 2, TIMER_ENABLE = 1 };

static int read_byte(void)
{
    while (!(UART->status & RX_FULL)) {
    }
    return (int)UART->data;
}

static void write_byte(unsigned octet)
{
    while (UART->status & TX_FULL) {
    }
    UART->data = octet;
}

/* The timer counts down, and its complement counts up. */
static uint32_t read_cycles(void) { return ~TIMER->value; }

int main(void)
{
    static const lsift_port_t port = {read_byte, write_byte, read_cycles};
    UART->divider = 25000000 / 115200;
    UART->control = TX_ENABLE | RX_ENABLE;
    (void)UART->data; /* QEMU delivers queued input only after the first read */
    TIMER->reload = UINT32_MAX;
    TIMER->control = TIMER_ENABLE;
    lsift_agent_serve(&port);
    return 0;
}
