#pragma once

#include <map>
#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// Follows moves and additions through straight-line code. Any other result becomes unknown.
/// Its stores are its own: the image is only read.
class Emulator {
 public:
  Emulator(ProcessImage& image, const Registers& start)
      : registers(start), image_(image), architecture_(image.architecture()) {}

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
  const Architecture& architecture_;
  std::map<Address, std::optional<std::uint64_t>> stored_;
};

/// A canonical frame address for emulated code, where no process has memory.
inline Address emulated_frame(const Architecture& architecture) {
  return architecture.pointer_size == 8 ? 0x005a'0000'0000'0000 : 0xffff'ff00;
}

/// The registers that carry a function's first two arguments; `no_register` where the stack does.
std::array<Register, 2> argument_registers(const Architecture& architecture);

}  // namespace inquest
