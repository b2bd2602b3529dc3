#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Where the damaged function keeps its canary: the target of the store that follows its load of the stack guard.
std::optional<Address> canary_slot(const Crash& crash, const RawFrame& damaged) {
  ProcessImage& image = crash.image;
  const auto function = image.function_at(Unwinder(image).place(damaged));

  std::optional<Instruction> previous;
  for (auto at = function ? image.instruction_at(function->start) : std::nullopt;
       at && function && function->contains(at->address); at = image.instruction_at(at->end())) {
    const bool stores_canary = previous && crash.runtimes.libc->is_stack_guard(previous->operands[1]);
    if (stores_canary && at->operation == Operation::move) return effective_address(at->operands[0], damaged.registers);
    previous = at;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Diagnosis> rules::stack_smash(const Crash& crash) {
  const auto check = crash.aborted() ? crash.find_fatal_frame(FatalCause::stack_protector) : std::nullopt;
  if (!check && !is_fatal_message(FatalCause::stack_protector, crash.abort_message)) return std::nullopt;
  Diagnosis diagnosis{.mechanism = mechanisms::stack_smash,
                      .summary = fmt::format("A buffer on the stack of {} overflowed.", crash.own_function()),
                      .evidence = {"The stack protector found its canary changed as that function returned, so the "
                                   "frames above it may be lost."},
                      .message = crash.abort_message};
  if (!check || *check + 1 == crash.frames.size()) return diagnosis;

  ProcessImage& image = crash.image;
  for (const RawFrame& frame : crash.fault.stack.frames) {
    if (frame.registers.get(image.architecture().pc) != crash.frames[*check + 1].address) continue;
    const auto slot = canary_slot(crash, frame);
    const auto found = slot ? image.word(*slot) : std::nullopt;
    if (slot && found) {
      diagnosis.evidence.push_back(fmt::format("The canary's word, at {}, now holds {}.", hex(*slot), hex(*found)));
      diagnosis.marks.push_back({*slot, "the canary should be here"});
    }
    const UnwindRule* rule = image.unwind_rule(Unwinder(image).place(frame));
    const auto cfa = rule != nullptr ? Unwinder(image).frame_address(*rule, frame.registers) : std::nullopt;
    const auto offset = rule != nullptr ? rule->slot_of(image.architecture().pc) : std::nullopt;
    if (cfa && offset) diagnosis.marks.push_back({*cfa + *offset, "the return address should be here"});
    break;
  }
  return diagnosis;
}

}  // namespace inquest
