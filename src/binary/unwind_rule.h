#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "model/architecture.h"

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
  /// Its slot's distance from the canonical frame address, unless there is an expression.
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
};

}  // namespace inquest
