#include "diagnose/emulator.h"

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;
using x86_64::rsp;

}  // namespace

Value Emulator::load(Address address, std::size_t size) {
  if (const auto own = stored_.find(address); own != stored_.end()) return own->second;
  if (size == 4) return image_.value<std::uint32_t>(address);
  return size == 8 ? image_.word(address) : std::nullopt;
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
  if (!registers.has(rsp)) return;
  registers.set(rsp, registers.or_zero(rsp) - 8);
  stored_[registers.or_zero(rsp)] = value;
}

Value Emulator::pop() {
  const auto top = registers.get(rsp);
  if (!top) return std::nullopt;
  registers.set(rsp, *top + 8);
  return load(*top, 8);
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
      const Value left = value_of(target);
      const Value right = value_of(source);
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
      registers.set(rsp, registers.get(x86_64::rbp));
      registers.set(x86_64::rbp, pop());
      break;
    case Operation::call:
      for (Register reg = 0; reg < image_.architecture().general_count; ++reg) {
        if (reg != rsp && !image_.architecture().is_callee_saved(reg)) registers.set(reg, std::nullopt);
      }
      break;
    default:
      for (const Operand& operand : instruction.operands) {
        if (operand.is_written) assign(operand, std::nullopt);
      }
  }
}

Value Emulator::call(ProcessImage& image, Address function, Value argument) {
  constexpr int max_steps = 100;
  Emulator cpu(image, {});
  cpu.registers.set(rsp, emulated_stack);
  cpu.registers.set(x86_64::rdi, argument);
  Value pc = function;
  for (int step = 0; step < max_steps && pc; ++step) {
    const auto instruction = image.instruction_at(*pc);
    if (!instruction || instruction->operation == Operation::branch || instruction->operation == Operation::trap) break;
    pc = instruction->end();
    if (instruction->operation == Operation::ret) {
      if (cpu.registers.get(rsp) == emulated_stack) return cpu.registers.get(x86_64::rax);
      pc = cpu.pop();
    } else if (instruction->transfers_control()) {
      pc = cpu.value_of(instruction->operands[0]);
      if (instruction->operation == Operation::call) cpu.push(instruction->end());
    } else {
      cpu.execute(*instruction);
    }
  }
  return std::nullopt;
}

}  // namespace inquest
