#pragma once

#include <map>
#include <optional>

#include "arch/process_view.h"

namespace inquest {

/// Follows moves and additions through straight-line code. Any other result becomes unknown.
/// It keeps its stores to itself, and only reads the process's memory.
class Emulator {
 public:
  Emulator(ProcessView& view, const Registers& start)
      : registers(start), view_(view), architecture_(view.architecture()) {}

  std::optional<std::uint64_t> value_of(const Operand& operand);
  /// Applies one instruction. A call is stepped over, and makes the caller-saved registers unknown.
  void execute(const Instruction& instruction);
  /// The result of a short function without branches, given its first argument.
  static std::optional<std::uint64_t> call(ProcessView& view, Address function, std::optional<std::uint64_t> argument);

  Registers registers;

 private:
  std::optional<std::uint64_t> load(Address address, std::size_t size);
  void assign(const Operand& operand, std::optional<std::uint64_t> value);
  void push(std::optional<std::uint64_t> value);
  std::optional<std::uint64_t> pop();

  ProcessView& view_;
  const Architecture& architecture_;
  std::map<Address, std::optional<std::uint64_t>> stored_;
};

/// A canonical frame address for emulated code, chosen where no process has memory.
inline Address emulated_frame(const Architecture& architecture) {
  return architecture.pointer_size == 8 ? 0x005a'0000'0000'0000 : 0xffff'ff00;
}

}  // namespace inquest
