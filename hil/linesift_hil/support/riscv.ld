/* QEMU's `virt` machine starts at the first byte of RAM. Data is page-aligned after the code,
 * because a write to a code page makes QEMU revalidate its translation blocks. */
ENTRY(_start)

SECTIONS {
    . = 0x80000000;
    .text : { KEEP(*(.entry)) *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) }
    . = ALIGN(4K);
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) }
    stack_top = ALIGN(16) + 64K;
}
