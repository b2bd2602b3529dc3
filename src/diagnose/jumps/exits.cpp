#include "diagnose/jumps/exits.h"

#include <algorithm>
#include <set>

#include "diagnose/fault/emulator.h"

namespace inquest {
namespace {

/// What is certain of the registers at an instruction, from those that always run just before it.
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

Exit aarch64_exit_at(ProcessImage& image, std::span<const Instruction> instructions, std::size_t index) {
  Exit exit{.instruction = instructions[index], .epilogue = instructions[index].address};
  while (index > 0 && !instructions[index - 1].transfers_control()) {
    const Instruction& before = instructions[--index];
    if (before.mnemonic.starts_with("auti")) exit.check = before.address;
    const UnwindRule* rule = writes(before, aarch64::x30) ? image.unwind_rule(before.address) : nullptr;
    if (const auto offset = rule != nullptr ? rule->slot_of(aarch64::pc) : std::nullopt) {
      exit.epilogue = before.address;
      exit.return_offset = *offset;
      break;
    }
  }
  return exit;
}

bool aarch64_exit_fits(ProcessImage& image, const Exit& exit, const Registers& registers, Address frame_end) {
  const UnwindRule* rule = image.unwind_rule(exit.epilogue);
  if (rule == nullptr) return true;
  const auto holds = [&](std::int64_t offset, Register reg) {
    const auto word = image.word(frame_end + offset);
    return word && image.code_address(*word ^ registers.or_zero(reg)) == 0;
  };
  // With no red zone, the kernel puts a frame record of its own there before it calls a handler.
  const bool may_be_covered = holds(-16, aarch64::x29) && holds(-8, aarch64::x30);
  return std::ranges::all_of(rule->saved, [&](const SavedRegister& saved) {
    return !saved.expression.empty() || (may_be_covered && saved.offset >= -16) ||
           holds(saved.offset, saved.reg == aarch64::pc ? Register{aarch64::x30} : saved.reg);
  });
}

Exit x86_exit_at(const Architecture& architecture, std::span<const Instruction> instructions, std::size_t index) {
  Exit exit{.instruction = instructions[index],
            .epilogue = instructions[index].address,
            .return_offset = -std::int64_t{architecture.pointer_size}};
  if (index > 0 && instructions[index - 1].operation == Operation::push) exit.push = instructions[index - 1];
  while (index-- > 0) {
    const Instruction& before = instructions[index];
    if (before.operation == Operation::pop || before.operation == Operation::leave) {
      exit.restores_sp = before.operation == Operation::leave;
      exit.pops.push_back(exit.restores_sp ? architecture.fp : before.operands[0].base);
      exit.epilogue = before.address;
      if (exit.restores_sp) break;
    } else if (before.transfers_control() || writes(before, architecture.sp)) {
      exit.restores_sp = !before.transfers_control() && before.operands[1].base == architecture.fp;
      break;
    }
  }
  return exit;
}

}  // namespace

bool Exit::fits(ProcessImage& image, const Registers& registers, Address return_slot) const {
  for (Register reg = 0; reg < image.architecture().general_count; ++reg) {
    if (constants.has(reg) && registers.has(reg) && constants.get(reg) != registers.get(reg)) return false;
  }
  if (!image.architecture().is_x86()) return aarch64_exit_fits(image, *this, registers, return_slot + 8);
  Address slot = return_slot;
  return std::all_of(pops.begin(), pops.end(), [&](Register reg) {
    slot -= image.architecture().pointer_size;
    return !image.architecture().is_callee_saved(reg) || image.word(slot) == registers.get(reg);
  });
}

std::vector<Exit> exits_of(ProcessImage& image, const FunctionCode& code) {
  const Architecture& architecture = image.architecture();
  const std::int64_t empty_frame = architecture.is_x86() ? architecture.pointer_size : 0;
  std::set<Address> joins;
  bool has_switch = false;
  for (const Instruction& instruction : code.instructions) {
    if (const auto target = instruction.direct_target()) joins.insert(*target);
    has_switch = has_switch || (instruction.operation == Operation::jump && !instruction.direct_target());
  }
  std::vector<Exit> exits;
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
    exits.push_back(architecture.is_x86() ? x86_exit_at(architecture, code.instructions, i)
                                          : aarch64_exit_at(image, code.instructions, i));
    // On x86 a finished call leaves better evidence, and cold code outside the function jumps back into it.
    if (!architecture.is_x86() && !has_switch)
      exits.back().constants = constants_at(image, code.instructions, i, joins);
  }
  return exits;
}

}  // namespace inquest
