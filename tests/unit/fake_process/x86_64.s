// The scratch register is rax.

.macro prologue
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  sub $16, %rsp
  .cfi_adjust_cfa_offset 16
.endm

.macro epilogue
  add $16, %rsp
  .cfi_adjust_cfa_offset -16
  pop %rbp
  .cfi_adjust_cfa_offset -8
.endm

.macro set_frame_pointer
  lea 16(%rsp), %rbp
  .cfi_def_cfa %rbp, 16
.endm

.macro no_caller
  .cfi_undefined %rip
.endm

.macro call_direct callee
  call \callee
.endm

.macro call_scratch
  call *%rax
.endm

.macro jump_scratch
  jmp *%rax
.endm

.macro load_through_scratch
  mov (%rax), %rax
.endm

.macro zero_return_address
  movq $0, 24(%rsp)
.endm

.macro rt_sigreturn
  movq $15, %rax
  syscall
.endm

.include "program.s"

function pushes_before_ret
  .cfi_startproc
  push %rax
  ret
  .cfi_endproc
end pushes_before_ret
callers_of pushes_before_ret

// Like GNU libunwind's setcontext, it moves the stack pointer before it has read all of the context at rdi.
function restore_context
  .cfi_startproc
  mov 8(%rdi), %rsp
in_restore_context:
  mov (%rdi), %rcx
  push %rcx
  ret
  .cfi_endproc
end restore_context
