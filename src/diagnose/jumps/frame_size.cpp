#include "diagnose/jumps/frame_size.h"

#include "diagnose/fault/emulator.h"
#include "diagnose/jumps/exits.h"

namespace inquest {
namespace {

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

}  // namespace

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

}  // namespace inquest
