/* Memory map common to the emulated Cortex-M machines. The last 32 kB of RAM are the stack. */
MEMORY {
    flash (rx) : ORIGIN = 0, LENGTH = 512K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 224K
}
stack_top = ORIGIN(ram) + LENGTH(ram) + 32K;
ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : ALIGN(8) { data_start = .; *(.data .data.*) . = ALIGN(8); } > ram AT > flash
    .bss : { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); bss_end = .; } > ram
    data_image = LOADADDR(.data);
}
