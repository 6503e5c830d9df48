// A hidden function for each one that the imported libraries export; the linker drops those that are not
// called. It jumps through its slot, which leads to first_call until loader.cpp has found the real function.
// Only a jump keeps any arguments as they are, which is why this is not C.

#if defined(__x86_64__)
#include <cet.h>

.macro JUMP_THROUGH slot
  _CET_ENDBR
  lea \slot(%rip), %r11
  jmp *(%r11)
.endm

// Around the search, it keeps the registers that may hold arguments.
.macro FIRST_CALL
  _CET_ENDBR
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\i, 16 * \i(%rsp)
  .endr
  mov %r11, %rdi
  call tegula_resolve_import
  mov %rax, %r11
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \i(%rsp), %xmm\i
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
.endm

#elif defined(__aarch64__)

.macro JUMP_THROUGH slot
  adrp x16, \slot
  add x16, x16, :lo12:\slot
  ldar x17, [x16]
  br x17
.endm

.macro FIRST_CALL
  stp x29, x30, [sp, -224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    str q\i, [sp, 16 + 16 * \i]
    str x\i, [sp, 144 + 8 * \i]
  .endr
  str x8, [sp, 208]
  mov x0, x16
  bl tegula_resolve_import
  mov x17, x0
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    ldr q\i, [sp, 16 + 16 * \i]
    ldr x\i, [sp, 144 + 8 * \i]
  .endr
  ldr x8, [sp, 208]
  ldp x29, x30, [sp], 224
  .cfi_restore x29
  .cfi_restore x30
  .cfi_def_cfa_offset 0
  br x17
.endm

#endif

.macro IMPORT library, name
  .section .text.\name, "ax", %progbits
  .balign 16
  .globl \name
  .hidden \name
  .type \name, %function
\name:
  JUMP_THROUGH .Lslot\@
  .size \name, . - \name

  .section .data.\name, "aw", %progbits
  .balign 8
.Lslot\@:
  .quad first_call, tegula_import_\library, .Lname\@
.Lname\@:
  .asciz "\name"
.endm

  .text
  .balign 16
  .type first_call, %function
first_call:
  .cfi_startproc
  FIRST_CALL
  .cfi_endproc
  .size first_call, . - first_call

#include "imported_functions.inc"

  .section .note.GNU-stack, "", %progbits
