#include "diagnose/jumps/function_code.h"

#include <algorithm>

#include "diagnose/emulator.h"
#include "unwind/call_site.h"

namespace inquest {
namespace {

using x86_64::rbp;
using x86_64::rsp;

constexpr std::size_t max_instructions = 20'000;
constexpr std::size_t max_parts = 8;

bool writes(const Instruction& instruction, Register reg) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && operand.base == reg && operand.is_written;
  });
}

/// The instructions that lead straight to the one at `address`.
std::vector<Instruction> run_up_to(ProcessImage& image, Address address) {
  std::vector<Instruction> run;
  for (const Instruction& instruction : function_code(image, address).instructions) {
    if (instruction.address >= address) break;
    run.push_back(instruction);
    if (instruction.transfers_control() && instruction.operation != Operation::branch) run.clear();
  }
  return run;
}

/// Call frame information stops tracking the stack pointer once there is a frame pointer, so the prologue is read.
std::optional<std::uint64_t> prologue_size(const FunctionCode& code) {
  std::uint64_t size = 8;
  bool in_prologue = true;
  for (const Instruction& instruction : code.instructions) {
    const Operand& amount = instruction.operands[1];
    const bool on_sp = instruction.operands[0].kind == Operand::Kind::reg && instruction.operands[0].base == rsp;
    const bool reserves =
        on_sp && instruction.operation == Operation::subtract && amount.kind == Operand::Kind::immediate;
    const bool negative_add =
        on_sp && instruction.operation == Operation::add && static_cast<std::int64_t>(amount.value) < 0;
    if (instruction.operation == Operation::call) in_prologue = false;
    if (instruction.operation == Operation::push || reserves || negative_add) {
      if (!in_prologue) return std::nullopt;
      size += reserves ? amount.value : negative_add ? -amount.value : 8;
    } else if (on_sp && writes(instruction, rsp) && instruction.operation != Operation::add) {
      return std::nullopt;
    }
  }
  return size > 8 ? std::optional(size) : std::nullopt;
}

Exit exit_at(const std::vector<Instruction>& instructions, std::size_t index) {
  Exit exit{.instruction = instructions[index], .epilogue = instructions[index].address};
  if (index > 0 && instructions[index - 1].operation == Operation::push) exit.push = instructions[index - 1];
  while (index-- > 0) {
    const Instruction& before = instructions[index];
    if (before.operation == Operation::pop || before.operation == Operation::leave) {
      exit.restores_sp = before.operation == Operation::leave;
      exit.pops.push_back(exit.restores_sp ? Register{rbp} : before.operands[0].base);
      exit.epilogue = before.address;
      if (exit.restores_sp) break;
    } else if (before.transfers_control() || writes(before, rsp)) {
      exit.restores_sp = !before.transfers_control() && before.operands[1].base == rbp;
      break;
    }
  }
  return exit;
}

}  // namespace

FunctionCode function_code(ProcessImage& image, Address inside) {
  FunctionCode code{image.function_at(inside).value_or(Range{})};
  for (Address at = code.start; at < code.end && code.instructions.size() < max_instructions;) {
    const auto instruction = image.instruction_at(at);
    if (!instruction) break;
    code.instructions.push_back(*instruction);
    at = instruction->end();
  }
  return code;
}

std::vector<FunctionCode> code_reached_from(ProcessImage& image, Address entry) {
  std::vector<FunctionCode> parts;
  std::vector<Address> pending{entry};
  for (std::size_t i = 0; i < pending.size() && parts.size() < max_parts; ++i) {
    const Address address = through_stubs(image, pending[i]);
    if (std::any_of(parts.begin(), parts.end(), [&](const Range& part) { return part.contains(address); })) continue;
    FunctionCode code = function_code(image, address);
    for (const Instruction& instruction : code.instructions) {
      const auto target = instruction.direct_target();
      if (target && instruction.operation != Operation::call && !code.contains(*target)) pending.push_back(*target);
    }
    if (!code.instructions.empty()) parts.push_back(std::move(code));
  }
  return parts;
}

std::optional<Address> callee_of(ProcessImage& image, const Instruction& call, const Registers& registers) {
  if (const auto target = call.direct_target()) return through_stubs(image, *target);
  Registers preserved;
  for (const Register reg : image.architecture().callee_saved) preserved.set(reg, registers.get(reg));
  preserved.set(rsp, registers.get(rsp));
  if (const auto target = Emulator(image, preserved).value_of(call.operands[0])) return target;

  // The operand was in a scratch register, so replay the instructions that loaded it.
  const std::vector<Instruction> run = run_up_to(image, call.address);
  Emulator cpu(image, {});
  for (auto next = run.begin();; ++next) {
    for (Register reg = 0; reg < image.architecture().general_count; ++reg) {
      const bool unchanged_since =
          std::none_of(next, run.end(), [&](const Instruction& later) { return writes(later, reg); });
      if (preserved.has(reg) && unchanged_since) cpu.registers.set(reg, preserved.get(reg));
    }
    if (next == run.end()) return cpu.value_of(call.operands[0]);
    // Memory already shows the effect of a store.
    if (next->operands[0].kind != Operand::Kind::memory) cpu.execute(*next);
  }
}

std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function) {
  constexpr std::size_t max_calls = 256;
  constexpr std::size_t length = 5;
  std::vector<Instruction> calls;
  const ProcessImage::Loaded loaded = image.binary_at(function);
  if (loaded.binary == nullptr) return calls;
  for (const Section& section : loaded.binary->sections()) {
    const std::string_view code = section.executable ? as_text(section.bytes) : "";
    for (std::size_t at = code.find('\xe8'); at < saturating_sub(code.size(), length - 1);
         at = code.find('\xe8', at + 1)) {
      const Address address = section.start + loaded.bias + at;
      if (address + length + ByteReader(section.bytes.subspan(at + 1), "code").read<std::int32_t>() != function)
        continue;
      if (const auto call = image.instruction_at(address); call && calls.size() < max_calls) calls.push_back(*call);
    }
  }
  return calls;
}

std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call) {
  const UnwindRule* rule = image.unwind_rule(call.address);
  if (rule == nullptr) return std::nullopt;
  if (rule->cfa_register == rsp) return rule->cfa_offset;
  return prologue_size(function_code(image, call.address));
}

bool Exit::fits(ProcessImage& image, const Registers& registers, Address return_slot) const {
  Address slot = return_slot;
  return std::all_of(pops.begin(), pops.end(), [&](Register reg) {
    slot -= 8;
    return !image.architecture().is_callee_saved(reg) || image.word(slot) == registers.get(reg);
  });
}

std::vector<Exit> exits_of(ProcessImage& image, const FunctionCode& code) {
  std::vector<Exit> exits;
  for (std::size_t i = 0; i < code.instructions.size(); ++i) {
    const Instruction& instruction = code.instructions[i];
    if (instruction.operation == Operation::jump && !instruction.direct_target()) {
      // A jump with the frame still in place is a switch.
      const UnwindRule* rule = image.unwind_rule(instruction.address);
      if (rule != nullptr && rule->cfa_expression.empty() && (rule->cfa_register != rsp || rule->cfa_offset != 8))
        continue;
    } else if (instruction.operation != Operation::ret) {
      continue;
    }
    exits.push_back(exit_at(code.instructions, i));
  }
  return exits;
}

}  // namespace inquest
