// The definitions that arithmetic instructions give.

#include <bit>

#include "code/value_flow.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;

/// The two inputs of an instruction whose first operand is its result.
std::pair<const Operand&, const Operand&> inputs_of(const Instruction& instruction, const Architecture& architecture) {
  const auto& operands = instruction.operands;
  const bool has_three = architecture.has_three_operand_arithmetic || operands[2].kind == Operand::Kind::immediate;
  return {operands[has_three ? 1 : 0], operands[has_three ? 2 : 1]};
}

}  // namespace

Definition ValueFlow::sum_definition(std::size_t index) {
  const Instruction& instruction = graph[index];
  Definition sum{.kind = Kind::sum, .at = index, .size = instruction.operands[0].size};
  if (instruction.operation == Operation::load_address) {
    const Operand& address = instruction.operands[1];
    if (const auto slot = slot_of(address, index)) return {.kind = Kind::slot_address, .at = index, .offset = *slot};
    const bool has_base = address.base != no_register, has_index = address.index != no_register;
    sum.kind = has_base ? (has_index ? Kind::sum : Kind::copy) : (has_index ? Kind::product : Kind::constant);
    sum.from.reg = has_base ? address.base : address.index;
    sum.other.reg = address.index;
    sum.scale = address.scale;
    sum.offset = static_cast<std::int64_t>(address.value);
    return sum;
  }
  const auto [first, second] = inputs_of(instruction, architecture_);
  Definition left = read_operand(first, index);
  const Definition right = read_operand(second, index);
  const bool adds = instruction.operation != Operation::subtract;
  if (right.kind == Kind::constant) {
    left.offset += adds ? right.offset : -right.offset;
    return left;
  }
  if (left.kind != Kind::copy || (right.kind != Kind::copy && right.kind != Kind::load)) return {.at = index};
  sum.from = left.from;
  sum.other = right.from;
  if (right.kind == Kind::load) sum.memory = right.memory;
  if (instruction.operation == Operation::add_scaled) sum.scale = second.scale;
  if (!adds) sum.scale = UINT64_MAX;
  return sum;
}

Definition ValueFlow::arithmetic_definition(std::size_t index) {
  const Instruction& instruction = graph[index];
  const auto [first, second] = inputs_of(instruction, architecture_);
  const bool is_by_constant = second.kind == Operand::Kind::immediate;
  const Location input{first.kind == Operand::Kind::reg ? first.base : no_register};
  Definition result{.kind = Kind::product, .at = index, .size = instruction.operands[0].size};
  switch (instruction.operation) {
    case Operation::make_number:
      return result;
    case Operation::multiply:
    case Operation::shift_left:
      if (!is_by_constant) return result;
      result.from = input;
      result.scale =
          instruction.operation == Operation::multiply ? second.value : std::uint64_t{1} << second.value % 64;
      return result;
    case Operation::multiply_add: {
      const std::vector<Definition>& factor = definitions({second.base}, index);
      if (factor.size() == 1 && factor[0].kind == Kind::constant) result.scale = factor[0].offset;
      result.kind = Kind::adjusted;
      result.from.reg = instruction.operands[3].base;
      break;
    }
    case Operation::bitwise_and:
    case Operation::bitwise_or: {
      // Code aligns a pointer by setting or clearing its low bits. Any other mask picks out a number.
      constexpr std::uint64_t largest_alignment = 4096;
      const bool is_and = instruction.operation == Operation::bitwise_and;
      if (!is_by_constant) return {.at = index};
      if ((is_and ? ~second.value : second.value) >= largest_alignment) {
        result.scale = std::uint64_t{1} << std::countr_zero(second.value) % 64;
        return is_and && second.value <= UINT32_MAX ? result : Definition{.at = index};
      }
      result.kind = Kind::adjusted;
      result.from = input;
      break;
    }
    default:
      break;
  }
  return result.from.reg != no_register ? result : Definition{.at = index};
}

Definition ValueFlow::built_constant(std::size_t index) {
  const auto& [target, bits, third, fourth, fifth, sixth] = graph[index].operands;
  const std::vector<Definition>& before = definitions({target.base}, index);
  if (before.size() != 1 || before[0].kind != Kind::constant || bits.value == 0) return {.at = index};
  const std::uint64_t field = std::uint64_t{0xffff} << std::countr_zero(bits.value) / 16 * 16;
  return {.kind = Kind::constant,
          .at = index,
          .offset = static_cast<std::int64_t>((before[0].offset & ~field) | bits.value),
          .size = target.size};
}

}  // namespace inquest
