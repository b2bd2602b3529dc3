
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::heap_corruption(const Crash& crash) {
  const Allocator& allocator = *crash.runtimes.allocator;
  const auto allocates = [](std::string_view function) { return function == "malloc" || function == "calloc"; };
  Diagnosis diagnosis{.mechanism = mechanisms::heap_corruption, .message = crash.abort_message};
  if (crash.aborted() && allocator.is_own_message(crash.abort_message)) {
    diagnosis.summary =
        fmt::format("The allocator found its heap damaged or misused during a call from {}.", crash.own_function());
    diagnosis.evidence = {fmt::format("The abort message is one of {}'s consistency checks.", allocator.name())};
  } else if (crash.access && crash.find_runtime_frame(allocates)) {
    // These take no pointer from their caller, so the bad one came from the heap itself.
    diagnosis.confidence = Confidence::medium;
    diagnosis.summary =
        fmt::format("The allocator followed a damaged link during a call from {}.", crash.own_function());
    diagnosis.evidence = {crash.describe_access() + ", inside malloc."};
  } else {
    return std::nullopt;
  }
  diagnosis.evidence.emplace_back("The stack shows where the damage was noticed, which may be long after it was done.");
  return diagnosis;
}

}  // namespace inquest
