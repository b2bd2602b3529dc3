#include "code/function_code.h"

#include <algorithm>
#include <array>

#include "arch/emulator.h"
#include "code/cold_parts.h"
#include "unwind/call_site.h"

namespace inquest {
namespace {

constexpr std::size_t max_parts = 8;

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
    const Address address = image.architecture().through_stub(image, pending[i]);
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
  if (const auto target = call.direct_target()) return image.architecture().through_stub(image, *target);
  Registers preserved;
  for (const Register reg : image.architecture().callee_saved) preserved.set(reg, registers.get(reg));
  preserved.set(image.architecture().sp, registers.get(image.architecture().sp));
  if (const auto target = Emulator(image, preserved).value_of(call.operands[0])) return target;

  // The operand was in a scratch register, so replay the instructions that loaded it.
  const std::vector<Instruction> run = run_up_to(image, call.address);
  const Register count = image.architecture().general_count;
  // For each register, the step after its last write. From there on it had the value that the dump shows.
  std::array<std::size_t, max_registers> settled_at{};
  for (std::size_t step = 0; step < run.size(); ++step) {
    for (Register reg = 0; reg < count; ++reg) {
      if (run[step].writes(reg)) settled_at[reg] = step + 1;
    }
  }
  Emulator cpu(image, {});
  for (std::size_t step = 0;; ++step) {
    for (Register reg = 0; reg < count; ++reg) {
      if (preserved.has(reg) && step >= settled_at[reg]) cpu.registers.set(reg, preserved.get(reg));
    }
    if (step == run.size()) return cpu.value_of(call.operands[0]);
    // Memory already shows the effect of a store.
    if (run[step].operands[0].kind != Operand::Kind::memory) cpu.execute(run[step]);
  }
}

std::optional<Instruction> call_in(ProcessImage& image, const RawFrame& frame) {
  const auto calls = frame.after_call ? calls_before(image, Unwinder(image).pc(frame)) : std::vector<Instruction>();
  if (calls.empty()) return std::nullopt;
  if (calls.size() == 1 || calls.front().direct_target()) return calls.front();
  // The end of `call [r12]` also reads as `call [rsp]`, so the function is decoded from its start.
  const FunctionCode code = function_code(image, calls.front().address);
  const auto decoded = std::ranges::find(code.instructions, calls.front().end(), &Instruction::end);
  return decoded != code.instructions.end() && decoded->operation == Operation::call ? *decoded : calls.front();
}

FrameCode code_of_frame(ProcessImage& image, const RawStack& stack, std::size_t index) {
  const Address place = Unwinder(image).place(stack.frames[index]);
  const auto call = index + 1 < stack.frames.size() ? call_in(image, stack.frames[index + 1]) : std::nullopt;
  const auto callee = call ? callee_of(image, *call, stack.frames[index + 1].registers) : std::nullopt;
  if (callee) {
    std::vector<FunctionCode> parts = code_reached_from(image, *callee);
    if (std::ranges::any_of(parts, [&](const Range& part) { return part.contains(place); }))
      return {std::move(parts), *callee, true};
  }
  const Address start = image.function_at(place).value_or(Range{}).start;
  const bool is_entry = image.unwind_rule(start) != nullptr && !is_cold_part(image, place);
  const bool is_unknown_callee = call && !call->direct_target() && (!callee || !image.is_code(*callee));
  return {code_reached_from(image, start), is_entry ? start : 0, is_entry && is_unknown_callee, true};
}

std::optional<Instruction> tail_call_under(ProcessImage& image, const RawStack& stack, std::size_t index) {
  const auto call = index > 0 && index < stack.frames.size() ? call_in(image, stack.frames[index]) : std::nullopt;
  const auto callee = call ? callee_of(image, *call, stack.frames[index].registers) : std::nullopt;
  const auto inner = callee ? image.function_at(Unwinder(image).place(stack.frames[index - 1])) : std::nullopt;
  if (!callee || !inner || inner->contains(*callee)) return std::nullopt;
  const FunctionCode code = function_code(image, *callee);
  for (const Instruction& jump : code.start == *callee ? code.instructions : std::span<const Instruction>()) {
    if (jump.operation != Operation::jump && jump.operation != Operation::branch) continue;
    const Address target = jump.direct_target().value_or(jump.address);
    if (code.contains(target) && target != jump.address) continue;
    if (image.architecture().through_stub(image, target) == inner->start) return jump;
  }
  return std::nullopt;
}

bool never_returns(ProcessImage& image, Address function) {
  const std::vector<FunctionCode> parts = code_reached_from(image, function);
  const auto may_leave = [&](const Instruction& instruction) {
    if (instruction.operation != Operation::jump) return instruction.operation == Operation::ret;
    const auto target = instruction.direct_target();
    return !target || std::ranges::none_of(parts, [&](const Range& part) { return part.contains(*target); });
  };
  return !parts.empty() && std::ranges::none_of(parts, [&](const FunctionCode& part) {
    return part.instructions.back().end() < part.end || std::ranges::any_of(part.instructions, may_leave);
  });
}

bool is_unbound_stub(ProcessImage& image, Address target) {
  // Until its first call, a stub's slot points back into the stubs.
  constexpr std::uint64_t max_stubs_size = 256 << 10;
  const Address next = image.architecture().through_stub(image, target);
  if (next == target || std::max(next, target) - std::min(next, target) > max_stubs_size) return false;
  const auto stubs = image.function_at(next);
  return image.module_at(next) == image.module_at(target) && (!stubs || stubs->start != next);
}

std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function) {
  constexpr std::size_t max_calls = 256;
  std::vector<Instruction> calls;
  const ProcessImage::Loaded loaded = image.binary_at(function);
  if (loaded.binary == nullptr) return calls;
  for (const Address at : loaded.binary->direct_calls_to(function - loaded.bias, image.architecture())) {
    if (calls.size() == max_calls) break;
    if (const auto call = image.instruction_at(at + loaded.bias)) calls.push_back(*call);
  }
  return calls;
}

}  // namespace inquest
