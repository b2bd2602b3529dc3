#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

/// A register's DWARF number; registers without one follow those that have one.
using Register = int;
constexpr Register no_register = -1;
constexpr Register max_registers = 36;

/// A register file in which any value may be unknown.
class Registers {
 public:
  bool has(Register r) const { return r >= 0 && r < max_registers && (known_ >> r & 1) != 0; }
  std::optional<std::uint64_t> get(Register r) const { return has(r) ? std::optional(values_[r]) : std::nullopt; }
  std::uint64_t or_zero(Register r) const { return has(r) ? values_[r] : 0; }

  void set(Register r, std::optional<std::uint64_t> value) {
    if (r < 0 || r >= max_registers) return;
    values_[r] = value.value_or(0);
    known_ = value ? known_ | 1ULL << r : known_ & ~(1ULL << r);
  }

 private:
  std::array<std::uint64_t, max_registers> values_{};
  std::uint64_t known_ = 0;
};

enum class Cpu : std::uint8_t { x86_64, x86_32, aarch64 };

/// What analysis must know of a CPU and its calling convention.
struct Architecture {
  Cpu cpu;
  std::string_view name;
  unsigned pointer_size;
  std::span<const std::string_view> register_names;
  /// Registers below this number are general-purpose.
  Register general_count;
  Register pc;
  Register sp;
  Register fp;
  /// Where a call leaves its return address, unless it pushes it.
  Register link = no_register;
  Register thread_pointer;
  std::span<const Register> callee_saved;
  /// Bytes below the stack pointer that a signal leaves alone.
  unsigned red_zone;

  std::string_view register_name(Register r) const;
  Register find_register(std::string_view register_name) const;
  bool is_callee_saved(Register r) const;
  bool is_x86() const { return cpu != Cpu::aarch64; }
  /// The address that an access through `pointer` reaches: a sum wraps at the word size, and AArch64 ignores a tag.
  Address untagged(std::uint64_t pointer) const;
};

namespace x86_64 {
// clang-format off
enum : std::uint8_t {
  rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip,
  eflags, fs_base, gs_base, orig_rax
};
// clang-format on

extern const Architecture architecture;

/// The CPU refuses other addresses outright, and the kernel then reports address 0.
constexpr bool is_canonical(Address address) {
  return address >> 47 == 0 || address >> 47 == 0x1ffff;
}
}  // namespace x86_64

/// Named "i386", which some compilers define as a macro.
namespace x86_32 {
enum : std::uint8_t { eax, ecx, edx, ebx, esp, ebp, esi, edi, eip, eflags, fs_base, gs_base, orig_eax };

extern const Architecture architecture;
}  // namespace x86_32

namespace aarch64 {
// clang-format off
enum : std::uint8_t {
  x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15,
  x16, x17, x18, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, sp, pc,
  pstate, tpidr,
  /// The bits of a code pointer that pointer authentication fills with a signature.
  pauth_cmask
};
// clang-format on

extern const Architecture architecture;
}  // namespace aarch64

/// Null for a name that is not known.
const Architecture* find_architecture(std::string_view name);

}  // namespace inquest
