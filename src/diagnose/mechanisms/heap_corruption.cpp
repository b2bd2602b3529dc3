
#include <algorithm>
#include "diagnose/rules.h"
#include "runtime/fatal/text_search.h"

namespace inquest {

std::optional<Diagnosis> rules::heap_corruption(const Crash& crash) {
  const Allocator& allocator = *crash.runtimes.allocator;
  const auto allocates = [](std::string_view function) { return function == "malloc" || function == "calloc"; };
  Diagnosis diagnosis{.mechanism = mechanisms::heap_corruption, .message = crash.abort_message};
  const auto in_allocator = [&](const Frame& frame) { return allocator.is_own_frame(frame); };
  const bool is_inside = std::any_of(
      crash.frames.begin(),
      std::ranges::find_if_not(crash.frames, [&](const Frame& frame) { return crash.runtime_frames.matches(frame); }),
      in_allocator);
  if (is_inside && crash.ended_itself()) {
    TextSearch search(crash.image, crash.fault.stack, 8);
    for (const std::string_view start : allocator.message_starts()) {
      if (diagnosis.message.empty()) diagnosis.message = search.find_formatted(std::string(start) + "%s");
    }
    // operator new also ends here, when it has no memory and exceptions are switched off.
    if (diagnosis.message.empty()) return std::nullopt;
    diagnosis.summary =
        fmt::format("The allocator found its heap damaged or misused during a call from {}.", crash.own_function());
    diagnosis.evidence = {fmt::format("The message is one of {}'s own.", allocator.name())};
  } else if (crash.access && in_allocator(crash.frames.front())) {
    diagnosis.confidence = Confidence::medium;
    diagnosis.summary =
        fmt::format("The allocator was given a bad pointer, or followed a damaged link, during a call from {}.",
                    crash.own_function());
    diagnosis.evidence = {fmt::format("{}, inside {}.", crash.describe_access(), allocator.name())};
  } else if (crash.aborted() && allocator.is_own_message(crash.abort_message)) {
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
