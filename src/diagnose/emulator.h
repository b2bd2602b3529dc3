#pragma once

#include <map>
#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// Follows moves and additions through straight-line x86-64 code. Any other result becomes unknown.
/// Its stores are its own: the image is only read.
class Emulator {
 public:
  Emulator(ProcessImage& image, const Registers& start) : registers(start), image_(image) {}

  std::optional<std::uint64_t> value_of(const Operand& operand);
  /// Applies one instruction. A call is stepped over, and costs the registers that a callee may change.
  void execute(const Instruction& instruction);
  /// The result of a short function without branches, given its first argument.
  static std::optional<std::uint64_t> call(ProcessImage& image, Address function,
                                           std::optional<std::uint64_t> argument);

  Registers registers;

 private:
  std::optional<std::uint64_t> load(Address address, std::size_t size);
  void assign(const Operand& operand, std::optional<std::uint64_t> value);
  void push(std::optional<std::uint64_t> value);
  std::optional<std::uint64_t> pop();

  ProcessImage& image_;
  std::map<Address, std::optional<std::uint64_t>> stored_;
};

/// A stack pointer for emulated code. It is not canonical, so it cannot be confused with the process's memory.
constexpr Address emulated_stack = 0x5a5a'0000'0000'0008;

}  // namespace inquest
