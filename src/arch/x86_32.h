#pragma once

#include "arch/architecture.h"

/// i386. The namespace has another name because some compilers define `i386` as a macro.
namespace inquest::x86_32 {

/// DWARF's numbers (System V psABI for Intel386, "DWARF Register Number Mapping") up to eflags.
enum : std::uint8_t { eax, ecx, edx, ebx, esp, ebp, esi, edi, eip, eflags, fs_base, gs_base, orig_eax };

extern const Architecture& architecture;

}  // namespace inquest::x86_32
