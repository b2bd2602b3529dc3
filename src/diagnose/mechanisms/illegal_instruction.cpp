#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::illegal_instruction(const Crash& crash) {
  if (!crash.fault.by_instruction || crash.jump) return std::nullopt;
  const std::string function = crash.own_function();
  const auto verdict = [](std::string summary, std::string evidence) {
    return Diagnosis{
        .mechanism = mechanisms::illegal_instruction, .summary = std::move(summary), .evidence = {std::move(evidence)}};
  };
  const auto& instruction = crash.instruction;
  if (crash.signal_number() == signals::trap && crash.image.architecture().is_x86() &&
      crash.image.value<std::uint8_t>(crash.pc - 1) == 0xcc) {
    return verdict(function + " ran into a deliberate trap.",
                   fmt::format("The instruction before {} is `int3`, a breakpoint.", hex(crash.pc)));
  }
  const bool privileged = instruction && instruction->operation == Operation::privileged;
  const bool refused = privileged && crash.signal_number() == signals::segv && !crash.access;
  const bool at_trap = instruction && instruction->operation == Operation::trap;
  // AArch64's usual trap, `brk`, raises SIGTRAP.
  const bool at_breakpoint = at_trap && crash.signal_number() == signals::trap && instruction->mnemonic == "brk";
  if (crash.signal_number() != signals::illegal && !at_breakpoint && !refused) return std::nullopt;
  if (at_trap) {
    return verdict(
        function + " ran into a deliberate trap.",
        fmt::format(
            "The instruction is `{}`, which compilers emit for __builtin_trap, failed checks and unreachable code.",
            crash.instruction_text));
  }
  if (privileged) {
    return verdict(function + " ran an instruction that only the kernel may.",
                   fmt::format("The instruction is `{}`.", crash.instruction_text));
  }
  if (instruction) {
    return verdict(
        function + " ran an instruction that this CPU does not have.",
        fmt::format("`{}` is valid on other CPUs; check the build's -march against the host.", crash.instruction_text));
  }
  Bytes code = crash.image.code_at(crash.pc);
  if (!crash.image.architecture().is_x86()) code.resize(std::min<std::size_t>(code.size(), 4));
  return verdict(function + " ran an illegal instruction.",
                 code.empty() ? "The kernel reports SIGILL; the code is not at hand."
                              : fmt::format("The bytes {} are no instruction.", hex_bytes(code, " ")));
}

}  // namespace inquest
