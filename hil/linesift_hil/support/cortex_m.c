/* Start-up for any Cortex-M. */
#include <stdint.h>

#include "host.h"

#define CCR (*(volatile uint32_t *)0xE000ED14)
#define CCR_UNALIGN_TRP (1u << 3)
#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define CPACR_FPU_ENABLE (15u << 20)

/* Users' linker scripts define these symbols and name `reset` as the entry, so the names are fixed. */
extern uint32_t data_image[], data_start[], bss_start[], bss_end[], stack_top[];

void reset(void)
{
#ifdef __ARM_FP
    CPACR |= CPACR_FPU_ENABLE; /* Helium's integer instructions need it too */
#endif
#ifdef __ARM_ARCH_8M_BASE__
    CCR |= CCR_UNALIGN_TRP; /* a larger core then faults on an unaligned access, as an M23 does */
#endif
    __asm__ volatile("dsb\nisb" ::: "memory");
    /* Without volatile, these loops link memcpy and memset, which flash_bytes would then omit. */
    const uint32_t *source = data_image;
    for (volatile uint32_t *word = data_start; word < bss_start; word++) {
        *word = *source++;
    }
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) {
        *word = 0;
    }
    host_exit(main());
}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack_pointer;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, host_handle_fault, host_handle_fault}};
