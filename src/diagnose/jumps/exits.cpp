#include "diagnose/jumps/exits.h"

#include <algorithm>
#include <set>

#include "arch/emulator.h"

namespace inquest {
namespace {

/// The registers that are constant at an instruction, found by emulating its basic block.
Registers constants_at(ProcessImage& image, std::span<const Instruction> instructions, std::size_t index,
                       const std::set<Address>& joins) {
  std::size_t first = index;
  while (first > 0 && !joins.contains(instructions[first].address) && !instructions[first - 1].transfers_control())
    --first;
  Emulator cpu(image, {});
  for (Instruction instruction : instructions.subspan(first, index - first)) {
    // Memory may have changed since it was read.
    const auto is_memory = [](const Operand& operand) { return operand.kind == Operand::Kind::memory; };
    if (instruction.operation == Operation::system_call) cpu.registers = {};
    if (instruction.operation != Operation::load_address && std::ranges::any_of(instruction.operands, is_memory))
      instruction.operation = Operation::other;
    cpu.execute(instruction);
  }
  return cpu.registers;
}

}  // namespace

bool exit_matches(ProcessImage& image, const FunctionExit& exit, const Registers& registers, Address return_slot) {
  const Architecture& architecture = image.architecture();
  for (Register reg = 0; reg < architecture.general_count; ++reg) {
    if (exit.constants.has(reg) && registers.has(reg) && exit.constants.get(reg) != registers.get(reg)) return false;
  }
  return architecture.restored_registers_match(image, exit, registers, return_slot + architecture.pointer_size);
}

std::vector<FunctionExit> exits_of(ProcessImage& image, const FunctionCode& code) {
  const Architecture& architecture = image.architecture();
  const std::int64_t empty_frame = architecture.pushed_by_call();
  std::set<Address> joins;
  bool has_switch = false;
  for (const Instruction& instruction : code.instructions) {
    if (const auto target = instruction.direct_target()) joins.insert(*target);
    has_switch = has_switch || (instruction.operation == Operation::jump && !instruction.direct_target());
  }
  std::vector<FunctionExit> exits;
  for (std::size_t i = 0; i < code.instructions.size(); ++i) {
    const Instruction& instruction = code.instructions[i];
    if (instruction.operation == Operation::jump && !instruction.direct_target()) {
      // A jump with the frame still in place is a switch.
      const UnwindRule* rule = image.unwind_rule(instruction.address);
      if (rule != nullptr && rule->cfa_expression.empty() &&
          (rule->cfa_register != architecture.sp || rule->cfa_offset != empty_frame))
        continue;
    } else if (instruction.operation != Operation::ret) {
      continue;
    }
    exits.push_back(architecture.read_epilogue(image, code.instructions, i));
    // Constants are weak evidence, since cold code outside the function may jump back into it. They are used only where
    // calls leave no stale return addresses, which are better evidence.
    if (!architecture.pushes_return_address() && !has_switch)
      exits.back().constants = constants_at(image, code.instructions, i, joins);
  }
  return exits;
}

}  // namespace inquest
