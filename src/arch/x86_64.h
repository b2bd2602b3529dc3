#pragma once

#include "arch/architecture.h"

namespace inquest::x86_64 {

/// DWARF's numbers (System V psABI for AMD64, "DWARF Register Number Mapping") up to rip.
// clang-format off
enum : std::uint8_t {
  rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip,
  eflags, fs_base, gs_base, orig_rax
};
// clang-format on

extern const Architecture& architecture;

}  // namespace inquest::x86_64
