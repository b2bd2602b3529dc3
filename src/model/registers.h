#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace inquest {

/// Names the registers and answers every question about the CPU; see arch/architecture.h.
class Architecture;

/// A register's DWARF number. Registers that DWARF does not number come after those that it does.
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

}  // namespace inquest
