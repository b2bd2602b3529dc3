#include "diagnose/jumps/function_code.h"

#include <algorithm>
#include <array>

#include "arch/aarch64_code.h"
#include "diagnose/fault/emulator.h"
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

}  // namespace

bool writes(const Instruction& instruction, Register reg) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [&](const Operand& operand) {
    return operand.base == reg && (operand.kind == Operand::Kind::reg ? operand.is_written : operand.write_back != 0);
  });
}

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
  const Register count = image.architecture().general_count;
  // From this step on, a register has the value that it has now.
  std::array<std::size_t, max_registers> settled_at{};
  for (std::size_t step = 0; step < run.size(); ++step) {
    for (Register reg = 0; reg < count; ++reg) {
      if (writes(run[step], reg)) settled_at[reg] = step + 1;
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
         call_candidates(image.architecture(), section.executable ? section.bytes : ByteView(), function - start)) {
      if (const auto call = image.instruction_at(start + at); call && calls.size() < max_calls) calls.push_back(*call);
    }
  }
  return calls;
}

}  // namespace inquest
