#include "diagnose/jumps/function_code.h"

#include <algorithm>
#include <set>

#include "binary/aarch64_code.h"
#include "diagnose/emulator.h"
#include "unwind/call_site.h"

namespace inquest {
namespace {

constexpr std::size_t max_parts = 8;

bool writes(const Instruction& instruction, Register reg) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [&](const Operand& operand) {
    return operand.base == reg && (operand.kind == Operand::Kind::reg ? operand.is_written : operand.write_back != 0);
  });
}

/// The instructions that lead straight to the one at `address`.
std::vector<Instruction> run_up_to(ProcessImage& image, Address address) {
  std::vector<Instruction> run;
  const FunctionCode code = function_code(image, address);
  for (const Instruction& instruction : code.instructions) {
    if (instruction.address >= address) break;
    run.push_back(instruction);
    if (instruction.transfers_control() && instruction.operation != Operation::branch) run.clear();
  }
  return run;
}

/// Call frame information stops tracking the stack pointer once there is a frame pointer, so the prologue is read.
std::optional<std::uint64_t> x86_64_prologue_size(const FunctionCode& code) {
  const Architecture& architecture = x86_64::architecture;
  const std::uint64_t word = architecture.pointer_size;
  std::uint64_t size = word;
  bool in_prologue = true;
  for (const Instruction& instruction : code.instructions) {
    const Operand& amount = instruction.operands[1];
    const bool on_sp =
        instruction.operands[0].kind == Operand::Kind::reg && instruction.operands[0].base == architecture.sp;
    const bool reserves =
        on_sp && instruction.operation == Operation::subtract && amount.kind == Operand::Kind::immediate;
    const bool negative_add =
        on_sp && instruction.operation == Operation::add && static_cast<std::int64_t>(amount.value) < 0;
    if (instruction.operation == Operation::call) in_prologue = false;
    if (instruction.operation == Operation::push || reserves || negative_add) {
      if (!in_prologue) return std::nullopt;
      size += reserves ? amount.value : negative_add ? -amount.value : word;
    } else if (on_sp && writes(instruction, architecture.sp) && instruction.operation != Operation::add) {
      return std::nullopt;
    }
  }
  return size > word ? std::optional(size) : std::nullopt;
}

/// i386 code pushes arguments as it goes, so the size is that at one call, if the code runs straight to it.
std::optional<std::uint64_t> i386_size_at(ProcessImage& image, const FunctionCode& code, const Instruction& call) {
  const Address frame = emulated_frame(image.architecture());
  Emulator cpu(image, {});
  cpu.registers.set(x86_32::esp, frame - 4);
  for (const Instruction& instruction : code.instructions) {
    const auto sp = cpu.registers.get(x86_32::esp);
    if (!sp || instruction.operation == Operation::jump || instruction.operation == Operation::ret) break;
    if (instruction.address == call.address) return frame - *sp;
    cpu.execute(instruction);
    if (instruction.operation == Operation::call && instruction.direct_target() == instruction.end())
      cpu.registers.set(x86_32::esp, *sp - 4);
  }
  return std::nullopt;
}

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

std::optional<std::uint64_t> aarch64_prologue_size(const FunctionCode& code) {
  std::uint64_t size = 0;
  bool in_prologue = true;
  for (const Instruction& instruction : code.instructions) {
    if (instruction.operation == Operation::call) in_prologue = false;
    if (!writes(instruction, aarch64::sp) || instruction.operation == Operation::add) continue;
    std::int64_t change = 0;
    for (const Operand& operand : instruction.operands) change += operand.write_back;
    if (change > 0) continue;
    const bool reserves = instruction.operation == Operation::subtract && instruction.operands[1].base == aarch64::sp &&
                          instruction.operands[2].kind == Operand::Kind::immediate;
    if (!in_prologue || (change == 0 && !reserves)) return std::nullopt;
    size += reserves ? instruction.operands[2].value : -change;
  }
  return size > 0 ? std::optional(size) : std::nullopt;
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

/// The offsets in `code` of what may be direct calls to `target`, which is an offset too.
std::vector<std::size_t> call_candidates(const Architecture& architecture, ByteView code, std::uint64_t target) {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; !architecture.is_x86() && at < code.size(); at += aarch64::instruction_size) {
    const aarch64::Word word = aarch64::word_at(code, at);
    if (aarch64::is_direct_call(word) && aarch64::relative_target(word, at) == target) found.push_back(at);
  }
  constexpr std::size_t length = 5;
  const std::string_view text = architecture.is_x86() ? as_text(code) : "";
  for (std::size_t at = text.find('\xe8'); at < saturating_sub(text.size(), length - 1);
       at = text.find('\xe8', at + 1)) {
    if (at + length + ByteReader(code.subspan(at + 1), "code").read<std::int32_t>() == target) found.push_back(at);
  }
  return found;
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

FunctionCode function_code(ProcessImage& image, Address inside) {
  FunctionCode code{image.function_at(inside).value_or(Range{})};
  code.storage = image.instructions_in(code);
  code.instructions = *code.storage;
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
  preserved.set(image.architecture().sp, registers.get(image.architecture().sp));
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
  std::vector<Instruction> calls;
  const ProcessImage::Loaded loaded = image.binary_at(function);
  if (loaded.binary == nullptr) return calls;
  for (const Section& section : loaded.binary->sections()) {
    const Address start = section.start + loaded.bias;
    for (const std::size_t at :
         call_candidates(image.architecture(), section.executable ? section.bytes : ByteView(), function - start)) {
      if (const auto call = image.instruction_at(start + at); call && calls.size() < max_calls) calls.push_back(*call);
    }
  }
  return calls;
}

std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call) {
  const UnwindRule* rule = image.unwind_rule(call.address);
  if (rule == nullptr) return std::nullopt;
  const Architecture& architecture = image.architecture();
  if (rule->cfa_register == architecture.sp) return rule->cfa_offset;
  const FunctionCode code = function_code(image, call.address);
  if (architecture.cpu == Cpu::x86_32) return i386_size_at(image, code, call);
  return architecture.is_x86() ? x86_64_prologue_size(code) : aarch64_prologue_size(code);
}

std::optional<std::uint64_t> saved_return_depth(ProcessImage& image, const Instruction& call) {
  if (image.architecture().link == no_register) return image.architecture().pointer_size;
  const auto callee = call.direct_target();
  for (const FunctionCode& part : callee ? code_reached_from(image, *callee) : std::vector<FunctionCode>()) {
    for (const Exit& exit : exits_of(image, part)) {
      if (exit.return_offset != 0) return -exit.return_offset;
    }
  }
  return std::nullopt;
}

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
