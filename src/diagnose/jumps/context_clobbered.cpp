// context-clobbered: code moved the stack pointer up and then read a saved context that now lay below the red zone,
// where a signal's frame overwrote it.

#include <algorithm>

#include "base/text.h"
#include "diagnose/cxx_exceptions.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/measure/stack_window.h"
#include "unwind/signal_frame.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

using namespace x86_64;

struct Proof {
  SignalFrame frame;
  /// The word of the context that held the address to resume at.
  Address slot = 0;
};

/// A dead signal frame that interrupted the last few instructions before the jump, while they still had to load its
/// target from stack that a signal may overwrite.
std::optional<Proof> find_proof(const Crash& crash, const BadJump& jump) {
  constexpr int max_instructions = 16;
  ProcessImage& image = crash.image;
  const Address resumed_sp = jump.return_slot + 8;
  const Range exposed{stack_window(image, crash.sp).start, resumed_sp - image.architecture().red_zone};
  for (const SignalFrame& frame : find_signal_frames(image, exposed)) {
    if (frame.registers.get(rsp) != resumed_sp) continue;
    std::optional<Address> slot;
    auto instruction = image.instruction_at(frame.registers.or_zero(rip));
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

/// Whether the function loads the stack pointer from a context, and then goes on reading that context.
bool reads_context_after_moving_sp(const FunctionCode& code) {
  Register context = no_register;
  for (const Instruction& instruction : code.instructions) {
    const Operand& source = instruction.operands[1];
    if (instruction.operation != Operation::move || source.kind != Operand::Kind::memory) continue;
    if (context != no_register && source.base == context) return true;
    if (instruction.operands[0].base == rsp) context = source.base;
  }
  return false;
}

/// The routine with that flaw through which a loaded exception unwinder resumes, if there is one.
std::optional<Address> find_exposed_unwinder(ProcessImage& image) {
  for (const Module& module : image.process().modules) {
    const ProcessImage::Loaded loaded = module.in_memory ? ProcessImage::Loaded() : image.binary_of(module);
    if (loaded.binary == nullptr || !loaded.binary->find_symbol("_Unwind_RaiseException")) continue;
    const auto resume = loaded.binary->find_symbol("_Ux86_64_setcontext");
    if (resume && reads_context_after_moving_sp(function_code(image, *resume + loaded.bias)))
      return *resume + loaded.bias;
  }
  return std::nullopt;
}

/// A landing pad first puts the exception somewhere safe. If that has happened, the pad may have been reached.
bool pad_may_have_run(const Crash& crash, const CxxException& exception, bool is_catch) {
  const Registers& registers = crash.fault.registers;
  const auto& preserved = crash.image.architecture().callee_saved;
  const bool copied = std::any_of(preserved.begin(), preserved.end(),
                                  [&](Register r) { return registers.get(r) == registers.get(rax); });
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
  frame.registers.set(rip, exception.landing_pad);
  frame.after_call = false;
  return resumes_soundly(crash.image, frame) ? std::optional(frame) : std::nullopt;
}

}  // namespace

std::optional<Explanation> explain_as_clobbered_context(const Crash& crash, const BadJump& jump) {
  if (crash.image.architecture().cpu != Cpu::x86_64 || !may_be_return(crash, jump)) return std::nullopt;
  ProcessImage& image = crash.image;
  const Registers& registers = crash.fault.registers;
  const auto proof = find_proof(crash, jump);
  const auto exception = read_exception(image, registers.or_zero(rax));
  const auto selector = static_cast<std::int32_t>(registers.or_zero(rdx));
  const auto catcher =
      exception && selector == exception->selector ? catching_frame(crash, jump, *exception) : std::nullopt;
  // On the way to its handler, an exception also stops at each frame that has destructors to run, with selector 0.
  const bool resuming = exception && jump.return_slot % 16 == 8 && (catcher || selector == 0);
  const auto routine = proof ? proof->frame.registers.get(rip) : resuming ? find_exposed_unwinder(image) : std::nullopt;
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
        "A dead signal frame at {} shows that a signal arrived in {} just after it had moved the stack pointer.",
        hex(proof->frame.address), function));
    diagnosis.evidence.push_back(
        fmt::format("It then loaded its target from {}, {} bytes below the stack pointer and so outside the red zone; "
                    "that word holds {}.",
                    hex(proof->slot), jump.return_slot + 8 - proof->slot, hex(jump.target)));
    diagnosis.marks.push_back({proof->slot, "the context's saved rip, overwritten"});
  } else {
    diagnosis.evidence.push_back(
        fmt::format("{} moves the stack pointer before it has finished reading its context; the frame of the signal "
                    "that overwrote it has not survived.",
                    function));
  }
  if (exception && resuming) {
    diagnosis.evidence.push_back(fmt::format(
        "rax points at an exception in flight ({}) and rdx holds its selector, as on entry to a landing pad{}.",
        exception->type,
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
