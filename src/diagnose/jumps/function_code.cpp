#include "diagnose/jumps/function_code.h"

#include <algorithm>
#include <array>

#include "arch/emulator.h"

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

std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function) {
  constexpr std::size_t max_calls = 256;
  std::vector<Instruction> calls;
  const ProcessImage::Loaded loaded = image.binary_at(function);
  if (loaded.binary == nullptr) return calls;
  for (const Section& section : loaded.binary->sections()) {
    const Address start = section.start + loaded.bias;
    for (const std::size_t at :
         image.architecture().find_direct_calls(section.executable ? section.bytes : ByteView(), function - start)) {
      if (const auto call = image.instruction_at(start + at); call && calls.size() < max_calls) calls.push_back(*call);
    }
  }
  return calls;
}

}  // namespace inquest
