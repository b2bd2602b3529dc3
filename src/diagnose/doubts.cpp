#include "diagnose/doubts.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"

namespace inquest {
namespace {

void lower(Diagnosis& diagnosis, std::string reason) {
  diagnosis.confidence = diagnosis.confidence == Confidence::high ? Confidence::medium : Confidence::low;
  diagnosis.evidence.push_back(std::move(reason));
}

bool may_come_from_the_heap(const Crash& crash) {
  const std::vector<TrailEnd>& ends = crash.pointer_trail().ends;
  return ends.empty() || std::ranges::any_of(ends, [&](const TrailEnd& end) {
           if (end.definition.kind == Definition::Kind::load)
             return !end.address || region_of(crash.image, *end.address) == Region::heap;
           return end.definition.kind != Definition::Kind::constant &&
                  end.definition.kind != Definition::Kind::returned;
         });
}

void doubt_for_the_allocator(const Crash& crash, Diagnosis& diagnosis) {
  Allocator& allocator = *crash.runtimes.allocator;
  if (allocator.marks_freed_blocks() || !may_come_from_the_heap(crash)) return;
  lower(diagnosis,
        allocator.can_be_read()
            ? fmt::format("A use after free cannot be ruled out: the process uses {}, which leaves no mark in a freed "
                          "block, and only this thread's lists of free blocks can be read.",
                          allocator.name())
            : fmt::format("A use after free cannot be ruled out: the process uses {}, whose heap cannot be read.",
                          allocator.name()));
}

/// A null pointer that was read from memory should still be there.
void doubt_a_null(const Crash& crash, Diagnosis& diagnosis) {
  const TrailEnd* load = crash.pointer_trail().only_load();
  if (load != nullptr && load->address && load->holds_now && !load->is_confirmed &&
      diagnosis.confidence == Confidence::high) {
    lower(diagnosis,
          fmt::format(
              "The pointer was read from {}, which now holds {}: it has been changed since, or the read went wrong.",
              hex(*load->address), hex(*load->holds_now)));
  }
}

}  // namespace

void temper(const Crash& crash, Diagnosis& diagnosis) {
  using namespace mechanisms;
  const std::string_view mechanism = diagnosis.mechanism;
  if (!crash.access && !crash.jump) return;
  if (mechanism == null_dereference) doubt_a_null(crash, diagnosis);
  if (mechanism == null_dereference || mechanism == null_call || mechanism == wild_call || mechanism == wild_pointer)
    doubt_for_the_allocator(crash, diagnosis);
}

}  // namespace inquest
