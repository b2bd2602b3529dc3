#include "arch/emulator.h"

#include <vector>

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;

}  // namespace

Value Emulator::load(Address address, std::size_t size) {
  if (const auto own = stored_.find(address); own != stored_.end()) return own->second;
  if (size == 4) return view_.value<std::uint32_t>(address);
  return size == 8 ? view_.value<std::uint64_t>(address) : std::nullopt;
}

Value Emulator::value_of(const Operand& operand) {
  if (operand.kind == Operand::Kind::immediate) return operand.value;
  if (operand.kind == Operand::Kind::reg) return registers.get(operand.base);
  const auto address = effective_address(operand, registers);
  return address ? load(*address, operand.size) : std::nullopt;
}

void Emulator::assign(const Operand& operand, Value value) {
  if (value && operand.size != 8) value = operand.size == 4 ? Value(*value & UINT32_MAX) : std::nullopt;
  if (operand.kind == Operand::Kind::reg) registers.set(operand.base, value);
  if (const auto address = effective_address(operand, registers)) stored_[*address] = value;
}

void Emulator::push(Value value) {
  if (!registers.has(architecture_.sp)) return;
  registers.set(architecture_.sp, registers.or_zero(architecture_.sp) - architecture_.pointer_size);
  stored_[registers.or_zero(architecture_.sp)] = value;
}

Value Emulator::pop() {
  const auto top = registers.get(architecture_.sp);
  if (!top) return std::nullopt;
  registers.set(architecture_.sp, *top + architecture_.pointer_size);
  return load(*top, architecture_.pointer_size);
}

void Emulator::execute(const Instruction& instruction) {
  const Operand& target = instruction.operands[0];
  const Operand& source = instruction.operands[1];
  switch (instruction.operation) {
    case Operation::move:
      assign(target, value_of(source));
      break;
    case Operation::load_address:
      assign(target, effective_address(source, registers));
      break;
    case Operation::add:
    case Operation::subtract: {
      const Value left = value_of(architecture_.has_three_operand_arithmetic ? source : target);
      const Value right = value_of(architecture_.has_three_operand_arithmetic ? instruction.operands[2] : source);
      const bool adds = instruction.operation == Operation::add;
      assign(target, left && right ? Value(adds ? *left + *right : *left - *right) : std::nullopt);
      break;
    }
    case Operation::exclusive_or:
      assign(target, source.kind == Operand::Kind::reg && target.kind == source.kind && target.base == source.base
                         ? Value(0)
                         : std::nullopt);
      break;
    case Operation::push:
      push(value_of(target));
      break;
    case Operation::pop:
      assign(target, pop());
      break;
    case Operation::leave:
      registers.set(architecture_.sp, registers.get(architecture_.fp));
      registers.set(architecture_.fp, pop());
      break;
    case Operation::call:
      for (Register reg = 0; reg < architecture_.general_count; ++reg) {
        if (reg != architecture_.sp && !architecture_.is_callee_saved(reg)) registers.set(reg, std::nullopt);
      }
      break;
    default:
      for (const Operand& operand : instruction.operands) {
        if (operand.is_written) assign(operand, std::nullopt);
      }
  }
  for (const Operand& operand : instruction.operands) {
    if (operand.write_back != 0 && registers.has(operand.base))
      registers.set(operand.base, registers.or_zero(operand.base) + operand.write_back);
  }
}

Value Emulator::call(ProcessView& view, Address function, Value argument) {
  constexpr int max_steps = 100;
  Emulator cpu(view, {});
  const Architecture& architecture = view.architecture();
  cpu.registers.set(architecture.sp, emulated_frame(architecture));
  cpu.registers.set(architecture.arguments[0], argument);
  if (architecture.passes_arguments_on_stack()) cpu.push(argument);
  if (architecture.pushes_return_address()) cpu.push(std::nullopt);
  // Signing a return address makes the emulated one unknown.
  std::vector<Address> returns;
  Value pc = function;
  for (int step = 0; step < max_steps && pc; ++step) {
    const auto instruction = view.instruction_at(*pc);
    if (!instruction || instruction->operation == Operation::branch || instruction->operation == Operation::trap) break;
    pc = instruction->end();
    if (instruction->operation == Operation::ret) {
      if (returns.empty()) return cpu.registers.get(architecture.result);
      if (architecture.pushes_return_address()) cpu.pop();
      pc = returns.back();
      returns.pop_back();
    } else if (instruction->transfers_control()) {
      pc = cpu.value_of(instruction->operands[0]);
      if (instruction->operation != Operation::call) continue;
      returns.push_back(instruction->end());
      cpu.registers.set(architecture.link, instruction->end());
      if (architecture.pushes_return_address()) cpu.push(instruction->end());
    } else {
      cpu.execute(*instruction);
    }
  }
  return std::nullopt;
}

}  // namespace inquest
