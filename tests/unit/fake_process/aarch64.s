// The scratch register is x8.

.macro prologue
  sub sp, sp, #32
  .cfi_def_cfa_offset 32
  stp x29, x30, [sp, #16]
  .cfi_offset x29, -16
  .cfi_offset x30, -8
.endm

.macro epilogue
  ldp x29, x30, [sp, #16]
  .cfi_restore x29
  .cfi_restore x30
  add sp, sp, #32
  .cfi_def_cfa_offset 0
.endm

.macro set_frame_pointer
  add x29, sp, #16
  .cfi_def_cfa x29, 16
.endm

.macro no_caller
  .cfi_undefined x30
.endm

.macro call_direct callee
  bl \callee
.endm

.macro call_scratch
  blr x8
.endm

.macro jump_scratch
  br x8
.endm

.macro load_through_scratch
  ldr x8, [x8]
.endm

.macro zero_return_address
  str xzr, [sp, #24]
.endm

.macro rt_sigreturn
  mov x8, #139
  svc #0
.endm

.include "program.s"
