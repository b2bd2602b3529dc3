#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "model/registers.h"

namespace inquest {

struct DwarfOperation {
  std::uint8_t code = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

using DwarfExpression = std::vector<DwarfOperation>;

/// Where a caller's register was saved.
struct SavedRegister {
  Register reg = no_register;
  /// The offset of its slot from the canonical frame address (CFA), unless there is an expression.
  std::int64_t offset = 0;
  DwarfExpression expression;
  /// The expression gives the value itself, rather than its address.
  bool is_value = false;
};

/// How to get from the registers at one instruction to the caller's.
struct UnwindRule {
  /// The canonical frame address (the caller's stack pointer) is this register plus this offset, or the expression.
  Register cfa_register = no_register;
  std::int64_t cfa_offset = 0;
  DwarfExpression cfa_expression;
  /// The return address is listed as the program counter.
  std::vector<SavedRegister> saved;
  bool is_outermost = false;
  bool is_signal_frame = false;
  /// The canonical frame address is only a lower bound.
  bool frame_size_is_minimum = false;
  /// The bytes of arguments that the function pops as it returns.
  std::uint32_t argument_size = 0;

  /// The offset of a register's slot from the CFA, if the rule gives it without an expression.
  std::optional<std::int64_t> slot_of(Register reg) const {
    for (const SavedRegister& entry : saved) {
      if (entry.reg == reg && entry.expression.empty()) return entry.offset;
    }
    return std::nullopt;
  }
};

}  // namespace inquest
