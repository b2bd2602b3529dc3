#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "model/registers.h"

namespace inquest {

constexpr std::size_t max_instruction_length = 15;

struct Operand {
  enum class Kind : std::uint8_t { none, reg, memory, immediate };

  /// Which part of the index register is used.
  enum class Extension : std::uint8_t { whole, unsigned_word, signed_word };

  Kind kind = Kind::none;
  /// In bytes.
  std::uint16_t size = 0;
  bool is_read = false;
  bool is_written = false;
  /// The register itself, or a memory operand's base. A vector register is `no_register`.
  Register base = no_register;
  Register index = no_register;
  std::uint8_t scale = 0;
  Extension extension = Extension::whole;
  /// A register that holds a segment's base.
  Register segment = no_register;
  /// The immediate or the displacement. A pc-relative value has been made absolute.
  std::uint64_t value = 0;
  /// `value` was relative to the program counter, and so moves with the code.
  bool is_relative = false;
  /// False where the address needs more than the general registers, as a vector gather's does.
  bool is_computable = true;
  /// What the instruction adds to the base register.
  std::int16_t write_back = 0;
  /// Needed to remove a tag from the computed address.
  const Architecture* architecture = nullptr;
};

enum class Operation : std::uint8_t {
  other,
  call,
  jump,
  branch,
  ret,
  push,
  pop,
  leave,
  move,
  /// A move that widens its value.
  extend,
  /// A conditional move. With three operands it takes the second or the third; else the second or nothing.
  select,
  /// These move the first two operands from or to the memory in the third.
  load_pair,
  store_pair,
  load_address,
  add,
  subtract,
  /// An addition whose last operand is an index: it has been shifted by its `scale`, or extended from 32 bits.
  add_scaled,
  /// The last operand, plus or minus the product of the two before it.
  multiply_add,
  multiply,
  shift_left,
  /// Any other arithmetic whose result cannot be a pointer, such as a shift to the right.
  make_number,
  bitwise_and,
  bitwise_or,
  /// Puts a constant into some bits of a register, which is how a long constant is built.
  insert_bits,
  exclusive_or,
  divide,
  /// Sets the flags by whether the first operand is zero.
  test_for_zero,
  nop,
  trap,
  system_call,
  privileged
};

/// When a branch is taken, or a select takes its first choice. A branch may name the register that it tests.
enum class BranchCondition : std::uint8_t { other, zero, not_zero };

struct Instruction {
  Address address = 0;
  std::uint8_t length = 0;
  Operation operation = Operation::other;
  std::string_view mnemonic;
  BranchCondition condition = BranchCondition::other;
  /// The explicit operands come first, destination before source; implicit ones follow. A branch has its target first.
  std::array<Operand, 6> operands;

  Address end() const { return address + length; }
  bool writes(Register reg) const;
  bool transfers_control() const {
    return operation == Operation::call || operation == Operation::jump || operation == Operation::branch ||
           operation == Operation::ret || operation == Operation::trap;
  }
  /// Where a call, jump or branch goes, if the instruction itself says.
  std::optional<Address> direct_target() const {
    const bool direct =
        transfers_control() && operation != Operation::ret && operands[0].kind == Operand::Kind::immediate;
    return direct ? std::optional(operands[0].value) : std::nullopt;
  }
};

/// The address that a memory operand names, if the registers that it needs are known.
std::optional<Address> effective_address(const Operand& operand, const Registers& registers);

}  // namespace inquest
