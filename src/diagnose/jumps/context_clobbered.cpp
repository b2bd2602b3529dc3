// context-clobbered: code moved the stack pointer up and then read a saved context that now lay below the red zone,
// where a signal's frame overwrote it.

#include <algorithm>

#include "base/text.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/stack_window.h"
#include "runtime/cxx/gnu_libunwind.h"
#include "unwind/signal_frame.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

struct Proof {
  SignalFrame frame;
  /// The word of the context that held the address to resume at.
  Address slot = 0;
};

/// Looks for the stale frame of a signal that arrived just before the jump, at a point where the code had yet to load
/// the jump's target from below the red zone.
std::optional<Proof> find_proof(const Crash& crash, const BadJump& jump) {
  constexpr int max_instructions = 16;
  ProcessImage& image = crash.image;
  const Architecture& architecture = image.architecture();
  const Address resumed_sp = sp_after_return(crash, jump);
  const Range exposed{stack_window(image, crash.sp).start, resumed_sp - architecture.red_zone};
  for (const SignalFrame& frame : find_signal_frames(image, exposed)) {
    if (frame.registers.get(architecture.sp) != resumed_sp) continue;
    std::optional<Address> slot;
    auto instruction = image.instruction_at(frame.registers.or_zero(architecture.pc));
    for (int i = 0; i < max_instructions && instruction && !instruction->transfers_control(); ++i) {
      const auto source = instruction->operation == Operation::move
                              ? effective_address(instruction->operands[1], frame.registers)
                              : std::nullopt;
      if (!slot && source && *source < exposed.end && exposed.end - *source < (64 << 10) &&
          image.word(*source) == jump.target)
        slot = source;
      instruction = image.instruction_at(instruction->end());
    }
    const bool jumps =
        instruction && (instruction->operation == Operation::ret || instruction->operation == Operation::jump);
    if (slot && jumps) return Proof{frame, *slot};
  }
  return std::nullopt;
}

/// A landing pad starts by copying the exception pointer to a callee-saved register. If such a copy exists, the pad may
/// have been reached, and the bad jump may have come later.
bool pad_may_have_run(const Crash& crash, const CxxException& exception, bool is_catch) {
  const Registers& registers = crash.fault.registers;
  const auto& preserved = crash.image.architecture().callee_saved;
  const Register exception_register = crash.image.architecture().landing_pad_arguments[0];
  const bool copied = std::any_of(preserved.begin(), preserved.end(),
                                  [&](Register r) { return registers.get(r) == registers.get(exception_register); });
  if (!is_catch) return copied;
  auto instruction = crash.image.instruction_at(exception.landing_pad);
  for (int i = 0; i < 24 && instruction && instruction->operation != Operation::call; ++i) {
    const auto target = instruction->operation == Operation::jump ? instruction->direct_target() : std::nullopt;
    if (instruction->operation == Operation::branch) return false;
    instruction = crash.image.instruction_at(target.value_or(instruction->end()));
  }
  // Only a destructor of the program's own could have returned wildly with these two registers untouched.
  const auto callee = instruction ? callee_of(crash.image, *instruction, {}) : std::nullopt;
  const auto stub = instruction ? instruction->direct_target() : std::nullopt;
  return copied && callee && callee == stub;
}

std::optional<RawFrame> catching_frame(const Crash& crash, const BadJump& jump, const CxxException& exception) {
  RawFrame frame = Unwinder(crash.image).returning_through(jump.return_slot, crash.fault.registers, Trust::scan);
  frame.registers.set(crash.image.architecture().pc, exception.landing_pad);
  frame.after_call = false;
  return unwinds_consistently(crash.image, frame) ? std::optional(frame) : std::nullopt;
}

}  // namespace

std::optional<Explanation> explain_as_clobbered_context(const Crash& crash, const BadJump& jump) {
  const Architecture& architecture = crash.image.architecture();
  // The code in question pushes its target and returns to it, and relies on a red zone to protect the context.
  if (!architecture.pushes_return_address() || architecture.red_zone == 0 || !may_be_return(crash, jump))
    return std::nullopt;
  const auto [exception_register, selector_register] = architecture.landing_pad_arguments;
  ProcessImage& image = crash.image;
  const Registers& registers = crash.fault.registers;
  const auto proof = find_proof(crash, jump);
  const auto exception = crash.runtimes.cxx->exception_at(registers.or_zero(exception_register));
  const auto selector = static_cast<std::int32_t>(registers.or_zero(selector_register));
  const auto catcher =
      exception && selector == exception->selector ? catching_frame(crash, jump, *exception) : std::nullopt;
  // On the way to its handler, an exception also stops at each frame that has destructors to run, with selector 0.
  const bool resuming = exception && sp_after_return(crash, jump) % 16 == 0 && (catcher || selector == 0);
  const auto routine = proof      ? proof->frame.registers.get(architecture.pc)
                       : resuming ? find_unsafe_setcontext(image)
                                  : std::nullopt;
  if (!routine) return std::nullopt;

  const Module* module = image.module_at(*routine);
  Diagnosis diagnosis{.mechanism = mechanisms::context_clobbered,
                      .suspect_module = module != nullptr ? image.module_name(*module) : ""};
  const std::string function = code_label(image, *routine);
  diagnosis.summary = fmt::format("A signal overwrote the context that {} in {} was restoring, so it jumped to {}.",
                                  function, diagnosis.suspect_module, hex(jump.target));
  diagnosis.marks = {{jump.return_slot, "pushed from the overwritten context, then taken by ret"}};
  if (proof) {
    diagnosis.evidence.push_back(fmt::format(
        "A stale signal frame at {} shows that a signal arrived in {} just after it had moved the stack pointer.",
        hex(proof->frame.address), function));
    diagnosis.evidence.push_back(
        fmt::format("It then loaded its target from {}, {} bytes below the stack pointer and so outside the red zone; "
                    "that word holds {}.",
                    hex(proof->slot), sp_after_return(crash, jump) - proof->slot, hex(jump.target)));
    diagnosis.marks.push_back(
        {proof->slot, fmt::format("the context's saved {}, overwritten", architecture.register_name(architecture.pc))});
  } else {
    diagnosis.evidence.push_back(
        fmt::format("{} moves the stack pointer before it has finished reading its context; the frame of the signal "
                    "that overwrote it has not survived.",
                    function));
  }
  if (exception && resuming) {
    diagnosis.evidence.push_back(fmt::format(
        "{} points at an exception in flight ({}) and {} holds its selector, as on entry to a landing pad{}.",
        architecture.register_name(exception_register), exception->type, architecture.register_name(selector_register),
        catcher ? "; the jump should have gone to " + place_label(image, exception->landing_pad) : ""));
  }
  if (catcher) diagnosis.stack = rebuild_stack(crash, std::nullopt, catcher);
  const bool doubtful = !proof && exception && pad_may_have_run(crash, *exception, catcher.has_value());
  if (!proof && !catcher) diagnosis.confidence = Confidence::medium;
  return Explanation{doubtful           ? Support::consistent
                     : proof || catcher ? Support::proven
                                        : Support::shown,
                     std::move(diagnosis)};
}

}  // namespace inquest
