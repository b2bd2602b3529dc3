#include "arch/instruction.h"

#include <algorithm>

#include "arch/architecture.h"

namespace inquest {

bool Instruction::writes(Register reg) const {
  return std::ranges::any_of(operands, [&](const Operand& operand) {
    return operand.base == reg && (operand.kind == Operand::Kind::reg ? operand.is_written : operand.write_back != 0);
  });
}

std::optional<Address> effective_address(const Operand& operand, const Registers& registers) {
  if (operand.kind != Operand::Kind::memory || !operand.is_computable) return std::nullopt;
  for (const Register needed : {operand.base, operand.index, operand.segment}) {
    if (needed != no_register && !registers.has(needed)) return std::nullopt;
  }
  std::uint64_t index = registers.or_zero(operand.index);
  if (operand.extension == Operand::Extension::unsigned_word) index = static_cast<std::uint32_t>(index);
  if (operand.extension == Operand::Extension::signed_word) index = static_cast<std::int32_t>(index);
  return operand.architecture->untagged(operand.value + registers.or_zero(operand.base) + index * operand.scale +
                                        registers.or_zero(operand.segment));
}

}  // namespace inquest
