// The code of FakeProcess. It is never run. Each CPU's file defines the macros and then includes this file.
//
// On every CPU a frame has four words. From the lowest: two locals, the saved frame pointer, the return address.
// The label in_NAME is the return address of the call that NAME makes.

.macro function name
  .p2align 4
  .type \name, %function
\name:
.endm

.macro end name
  .size \name, . - \name
.endm

// A function with call frame information (CFI) that calls `callee`.
.macro with_cfi name, callee
  function \name
  .cfi_startproc
  prologue
  call_direct \callee
in_\name:
  epilogue
ret_of_\name:
  ret
  .cfi_endproc
  end \name
.endm

// A function without CFI that calls `callee`.
.macro without_cfi name, callee
  function \name
  call_direct \callee
in_\name:
  ret
  end \name
.endm

// The entry point start_NAME, which calls calls_NAME, which calls NAME.
.macro callers_of name
  with_cfi calls_\name, \name
  entry_point start_\name, calls_\name
.endm

.macro entry_point name, callee
  function \name
  .cfi_startproc
  no_caller
  call_direct \callee
in_\name:
  nop
  .cfi_endproc
  end \name
.endm

.text

function leaf
  .cfi_startproc
  nop
in_leaf:
  ret
  .cfi_endproc
end leaf

with_cfi helper, leaf
with_cfi worker, helper
callers_of worker

with_cfi recursive, recursive
with_cfi handler, helper

without_cfi bare_inner, leaf
without_cfi bare_outer, bare_inner
callers_of bare_outer

// Its CFI is based on the frame pointer, so its frame can have any size.
function uses_alloca
  .cfi_startproc
  prologue
  set_frame_pointer
  call_direct helper
in_uses_alloca:
  nop
  .cfi_endproc
end uses_alloca
callers_of uses_alloca

function reads_null
  .cfi_startproc
  prologue
in_reads_null:
  load_through_scratch
  epilogue
  ret
  .cfi_endproc
end reads_null
callers_of reads_null

function dispatch
  .cfi_startproc
  prologue
  call_scratch
in_dispatch:
  epilogue
  ret
  .cfi_endproc
end dispatch
callers_of dispatch

function tail_caller
  .cfi_startproc
  jump_scratch
  .cfi_endproc
end tail_caller
callers_of tail_caller

function zeroes_return
  .cfi_startproc
  prologue
  zero_return_address
  epilogue
  ret
  .cfi_endproc
end zeroes_return
callers_of zeroes_return

// Only a return address left under the stack pointer can tell which of the twins returned.
with_cfi first_twin, helper
with_cfi second_twin, helper
function twins
  .cfi_startproc
  prologue
  call_direct first_twin
  call_direct second_twin
  epilogue
  ret
  .cfi_endproc
end twins
callers_of twins

// As in the C library, a nop comes first, so that the byte before the handler's return address is code.
  nop
function restorer
  rt_sigreturn
end restorer
