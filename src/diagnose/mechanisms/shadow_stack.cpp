#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

/// With a shadow stack, the CPU stops at a `ret` whose address is not the one that the call left.
std::optional<Diagnosis> rules::shadow_stack(const Crash& crash) {
  const auto& signal = crash.fault.signal;
  if (!signal || signal->number != signals::segv || signal->code != signals::segv_shadow_stack) return std::nullopt;
  if (crash.instruction && crash.instruction->operation != Operation::ret) return std::nullopt;
  const auto target = crash.image.word(crash.sp);
  return Diagnosis{
      .mechanism = mechanisms::return_address_overwritten,
      .confidence = crash.instruction ? Confidence::high : Confidence::medium,
      .summary = fmt::format("{} was about to return to {}, but the shadow stack holds another address.",
                             crash.own_function(), target ? hex(*target) : "an address on its stack"),
      .evidence =
          {"The kernel reports SEGV_CPERR. Code that switches stacks without telling the shadow stack gives the same."},
      .marks = {{crash.sp, "the return address should be here"}}};
}

}  // namespace inquest
