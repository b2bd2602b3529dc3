#include <algorithm>
#include <map>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"
#include "diagnose/site/recursion.h"
#include "model/exception_codes.h"

namespace inquest {
namespace {

/// How far below the stack pointer code may touch. Stack probes go down one page at a time.
constexpr std::uint64_t probe_reach = 4096;
constexpr std::uint64_t max_frame_size = 64 << 10;

/// The first writable mapping above `address`, if that is this thread's stack.
const Mapping* stack_above(const Crash& crash, Address address) {
  const auto& mappings = crash.image.process().mappings;
  const auto stack = std::find_if(mappings.begin(), mappings.end(),
                                  [&](const Mapping& m) { return m.end > address && m.allows(may_write); });
  if (stack == mappings.end()) return nullptr;
  const auto& frames = crash.fault.stack.frames;
  const bool holds_frames = std::any_of(frames.begin(), frames.end(), [&](const RawFrame& frame) {
    return frame.trust != Trust::scan && stack->contains(frame.registers.or_zero(crash.image.architecture().sp));
  });
  const bool just_under = region_of(crash.image, stack->start) == Region::stack && stack->start - address < probe_reach;
  return holds_frames || just_under ? &*stack : nullptr;
}

/// The stack whose end the thread ran past, if it did.
const Mapping* overrun_stack(const Crash& crash) {
  if (crash.signal_number() != signals::segv || !crash.fault.by_instruction || crash.jump) return nullptr;
  // With no room for a signal's frame, the kernel kills the thread at an instruction that did not fault.
  const bool undeliverable = !crash.access && crash.fault.signal && crash.fault.signal->code == signals::sent_by_kernel;
  if (!crash.access && !undeliverable) return nullptr;
  constexpr std::uint64_t signal_frame_reach = 2048;
  const Address address = crash.access ? crash.access->address : crash.sp - signal_frame_reach;
  const Mapping* stack = stack_above(crash, address);
  // Since glibc 2.42 a thread's guard page is inside its stack's mapping (MADV_GUARD_INSTALL). Nothing else makes a
  // writable page fault as if it were not mapped.
  const bool hit_guard = crash.access && crash.fault.signal && crash.fault.signal->code == signals::segv_unmapped &&
                         crash.image.is_writable(address);
  if (hit_guard && saturating_add(address, probe_reach) >= crash.sp &&
      address < saturating_add(crash.sp, max_frame_size))
    return crash.image.mapping_at(address);
  return stack != nullptr && address < stack->start && saturating_add(address, probe_reach) >= crash.sp ? stack
                                                                                                        : nullptr;
}

}  // namespace

std::optional<Diagnosis> rules::stack_overflow(const Crash& crash) {
  const auto& exception = crash.image.process().exception;
  const bool is_reported = exception && exception->code == windows_codes::stack_overflow;
  const Mapping* stack = is_reported ? nullptr : overrun_stack(crash);
  if (stack == nullptr && !is_reported) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::stack_overflow, .site_frames = recursing_functions(crash)};
  const std::vector<std::string> cycle = distinct_labels(diagnosis.site_frames);
  diagnosis.site_is_unknown = cycle.empty() && crash.fault.stack.memory_lost;
  diagnosis.summary = diagnosis.site_is_unknown
                          ? fmt::format("The stack overflowed in {}; the dump lacks its callers.", crash.own_function())
                      : cycle.empty()
                          ? fmt::format("{} ran out of stack, without deep recursion.", crash.own_function())
                          : fmt::format("The stack overflowed in a recursion through {}.", list_in_words(cycle));
  if (crash.access) diagnosis.evidence.push_back(crash.describe_access() + ".");
  if (is_reported) {
    diagnosis.evidence.push_back(fmt::format("The system reports {}.", exception->name));
  } else if (crash.access && stack->contains(crash.access->address)) {
    diagnosis.evidence.push_back(fmt::format("That is in a guard page, beside the stack pointer, {}.", hex(crash.sp)));
  } else if (crash.image.process().mappings_are_complete) {
    diagnosis.evidence.push_back(fmt::format("The stack pointer is {}, and the stack, of {} KiB, ends at {}.",
                                             hex(crash.sp), with_commas(stack->size() / 1024), hex(stack->start)));
  } else {
    diagnosis.evidence.push_back(fmt::format("That is beside the stack pointer, {}.", hex(crash.sp)));
  }
  diagnosis.evidence.push_back(fmt::format("It holds {}{}.", crash.fault.stack.incomplete.empty() ? "" : "at least ",
                                           counted(crash.fault.stack.frames.size(), "frame")));
  return diagnosis;
}

}  // namespace inquest
