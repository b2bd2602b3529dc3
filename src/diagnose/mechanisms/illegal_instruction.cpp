#include "base/text.h"
#include "diagnose/rules.h"
#include "diagnose/site/deliberate_death.h"

namespace inquest {

std::optional<Diagnosis> rules::illegal_instruction(const Crash& crash) {
  if (!crash.fault.by_instruction || crash.jump) return std::nullopt;
  const std::string function = crash.own_function();
  const auto verdict = [](std::string summary, std::string evidence) {
    return Diagnosis{
        .mechanism = mechanisms::illegal_instruction, .summary = std::move(summary), .evidence = {std::move(evidence)}};
  };
  const auto deliberate_trap = [&](std::string evidence) {
    Diagnosis diagnosis = verdict("", std::move(evidence));
    diagnosis.summary = blame_deliberate_death(crash, 0, diagnosis) + " ran into a deliberate trap.";
    return diagnosis;
  };
  const auto& instruction = crash.instruction;
  const Architecture& architecture = crash.image.architecture();
  const auto breakpoint =
      crash.signal_number() == signals::trap ? architecture.find_breakpoint(crash.image, crash.pc) : std::nullopt;
  if (breakpoint && breakpoint != crash.pc) {
    return deliberate_trap(fmt::format("The instruction before {} is `{}`, a breakpoint.", hex(crash.pc),
                                       crash.image.disassemble(*breakpoint)));
  }
  const bool privileged = instruction && instruction->operation == Operation::privileged;
  const bool refused = privileged && crash.signal_number() == signals::segv && !crash.access;
  const bool at_trap = instruction && instruction->operation == Operation::trap;
  if (crash.signal_number() != signals::illegal && !breakpoint && !refused) return std::nullopt;
  if (at_trap) {
    return deliberate_trap(fmt::format(
        "The instruction is `{}`, which compilers emit for __builtin_trap, failed checks and unreachable code.",
        crash.instruction_text));
  }
  if (privileged) {
    return verdict(function + " ran a privileged instruction.",
                   fmt::format("The instruction is `{}`.", crash.instruction_text));
  }
  if (instruction && architecture.needs_branch_target_mark(crash.fault.registers)) {
    Diagnosis diagnosis = verdict(
        fmt::format("An indirect branch reached code in {} that is not marked as a branch target.", function),
        fmt::format("The thread's state shows that an indirect branch led straight to `{}`. Under branch target "
                    "identification, that raises SIGILL unless the instruction is a `bti`.",
                    crash.instruction_text));
    diagnosis.evidence.emplace_back("The signal would be the same if this CPU lacked that instruction.");
    diagnosis.confidence = Confidence::medium;
    return diagnosis;
  }
  if (instruction) {
    return verdict(
        function + " ran an instruction that this CPU does not have.",
        fmt::format("`{}` is valid on other CPUs; check the build's -march against the host.", crash.instruction_text));
  }
  Bytes code = crash.image.code_at(crash.pc);
  code.resize(std::min<std::size_t>(code.size(), architecture.max_instruction_size));
  return verdict(function + " ran an illegal instruction.",
                 code.empty() ? "The kernel reports SIGILL; the code is not available."
                              : fmt::format("The bytes {} are not an instruction.", hex_bytes(code, " ")));
}

}  // namespace inquest
