#include <algorithm>

#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

bool is_allocator_complaint(std::string_view message) {
  constexpr auto openings = std::to_array<std::string_view>(
      {"malloc(", "malloc_consolidate(", "free(", "realloc(", "double free", "corrupted ", "munmap_chunk(",
       "mremap_chunk(", "invalid fastbin", "invalid chunk", "tcache_thread_shutdown(", "int_mallinfo(",
       "break adjusted", "Fatal glibc error: malloc", "*** Error in `"});
  return contains(message, ": malloc.c:") ||
         std::any_of(openings.begin(), openings.end(),
                     [&](std::string_view opening) { return message.starts_with(opening); });
}

}  // namespace

std::optional<Diagnosis> rules::heap_corruption(const Crash& crash) {
  Diagnosis diagnosis{.mechanism = mechanisms::heap_corruption, .message = crash.abort_message};
  if (crash.aborted() && is_allocator_complaint(crash.abort_message)) {
    diagnosis.summary =
        fmt::format("The allocator found its heap damaged or misused during a call from {}.", crash.own_function());
    diagnosis.evidence = {"The abort message is one of glibc malloc's consistency checks."};
  } else if (crash.access && crash.runtime_frame({"malloc", "calloc"})) {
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
