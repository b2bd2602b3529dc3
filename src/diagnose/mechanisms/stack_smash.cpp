#include <bit>
#include "arch/emulator.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

struct Canary {
  Address slot = 0;
  /// What the slot should hold.
  std::optional<std::uint64_t> guard;
};

/// The damaged function's canary is the target of the store that follows its load of the stack guard.
std::optional<Canary> find_canary(const Crash& crash, const RawFrame& damaged) {
  ProcessImage& image = crash.image;
  const auto function = image.function_at(Unwinder(image).place(damaged));

  std::optional<Instruction> load;
  for (auto at = function ? image.instruction_at(function->start) : std::nullopt;
       at && function && function->contains(at->address); at = image.instruction_at(at->end())) {
    if (at->operation != Operation::move) continue;
    const bool stores_canary =
        load && at->operands[1].kind == Operand::Kind::reg && at->operands[1].base == load->operands[0].base;
    const auto slot = stores_canary ? effective_address(at->operands[0], damaged.registers) : std::nullopt;
    if (slot && load) return Canary{*slot, Emulator(image, crash.fault.registers).value_of(load->operands[1])};
    if (crash.runtimes.libc->is_stack_guard(at->operands[1])) load = at;
  }
  return std::nullopt;
}

/// An overflow changes whole bytes, starting with the canary's lowest. If the dump shows something else, it was none.
void weigh_canary(ProcessImage& image, const Canary& canary, std::uint64_t found, Diagnosis& diagnosis) {
  const std::uint64_t changed = canary.guard ? *canary.guard ^ found : UINT64_MAX;
  const std::uint64_t word = image.architecture().pointer_size;
  const bool is_beside = canary.guard && (image.word(canary.slot - word) == canary.guard ||
                                          image.word(canary.slot + word) == canary.guard);
  if (changed != 0 && is_beside) {
    diagnosis = {.mechanism = mechanisms::stack_pointer_skew,
                 .confidence = Confidence::medium,
                 .summary = "The stack protector checked the wrong word: the canary is intact beside it.",
                 .evidence = {"The stack pointer was one word off; no buffer overflowed."},
                 .message = diagnosis.message};
  } else if (changed == 0) {
    diagnosis = {.mechanism = mechanisms::abort,
                 .confidence = Confidence::low,
                 .summary = "The stack protector aborted the process, but no buffer overflowed: the canary is intact.",
                 .evidence = {"A register was wrong during the check, or the word has since been changed back."},
                 .message = diagnosis.message};
  } else if (std::has_single_bit(changed) && changed > 0xff) {
    diagnosis = {.mechanism = mechanisms::bit_flip,
                 .confidence = Confidence::medium,
                 .summary = "The stack protector found one bit of its canary changed.",
                 .evidence = {"An overflow would have changed the canary's first byte."},
                 .message = diagnosis.message,
                 .flipped_bit = std::countr_zero(changed)};
  }
}

}  // namespace

std::optional<Diagnosis> rules::stack_smash(const Crash& crash) {
  // Before glibc 2.26 the report goes on to walk the damaged stack, and usually faults before it can abort.
  const auto check =
      crash.aborted() || crash.access ? crash.find_fatal_frame(FatalCause::stack_protector) : std::nullopt;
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
    const auto canary = find_canary(crash, frame);
    const auto found = canary ? image.word(canary->slot) : std::nullopt;
    if (canary && found) {
      weigh_canary(image, *canary, *found, diagnosis);
      diagnosis.evidence.push_back(
          fmt::format("The canary's word, at {}, now holds {}.", hex(canary->slot), hex(*found)));
      diagnosis.marks.push_back({canary->slot, "the canary should be here"});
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
