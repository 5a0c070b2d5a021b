/* The requests linked into this image. They follow the code, as only they use far addressing. */
    .section .fini0, "ax", @progbits
    .global requests, requests_end
requests:
    .incbin "input.bin"
requests_end:
    .balign 2
