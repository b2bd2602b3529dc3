// The scratch register is eax.

.macro prologue
  push %ebp
  .cfi_adjust_cfa_offset 4
  .cfi_offset %ebp, -8
  sub $8, %esp
  .cfi_adjust_cfa_offset 8
.endm

.macro epilogue
  add $8, %esp
  .cfi_adjust_cfa_offset -8
  pop %ebp
  .cfi_adjust_cfa_offset -4
.endm

.macro set_frame_pointer
  lea 8(%esp), %ebp
  .cfi_def_cfa %ebp, 8
.endm

.macro no_caller
  .cfi_undefined %eip
.endm

.macro call_direct callee
  call \callee
.endm

.macro call_scratch
  call *%eax
.endm

.macro jump_scratch
  jmp *%eax
.endm

.macro load_through_scratch
  mov (%eax), %eax
.endm

.macro zero_return_address
  movl $0, 12(%esp)
.endm

.macro rt_sigreturn
  mov $173, %eax
  int $0x80
.endm

.include "program.s"

function pushes_before_ret
  .cfi_startproc
  push %eax
  ret
  .cfi_endproc
end pushes_before_ret
callers_of pushes_before_ret
