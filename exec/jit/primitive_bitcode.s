# Embeds the bitcode that cmake/bitcode.cmake makes.
        .section .rodata
        .balign 8
        .globl crosswind_bitcode_begin, crosswind_bitcode_end
        .hidden crosswind_bitcode_begin, crosswind_bitcode_end
crosswind_bitcode_begin:
        .incbin "primitives.bc"
crosswind_bitcode_end:
        .section .note.GNU-stack, "", @progbits
