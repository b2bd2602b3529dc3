#include <algorithm>
#include <map>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"
#include "model/exception_codes.h"
#include "model/function_name.h"

namespace inquest {
namespace {

/// The stack that `address` lies under, if the thread's frames are on it.
const Mapping* stack_above(const Crash& crash, Address address) {
  const auto& mappings = crash.image.process().mappings;
  const auto stack = std::find_if(mappings.begin(), mappings.end(),
                                  [&](const Mapping& m) { return m.end > address && m.allows(may_write); });
  if (stack == mappings.end()) return nullptr;
  const auto& frames = crash.fault.stack.frames;
  const bool holds_frames = std::any_of(frames.begin(), frames.end(), [&](const RawFrame& frame) {
    return frame.trust != Trust::scan && stack->contains(frame.registers.or_zero(crash.image.architecture().sp));
  });
  const bool just_under = region_of(crash.image, stack->start) == "stack" && stack->start - address < 4096;
  return holds_frames || just_under ? &*stack : nullptr;
}

/// The stack whose end the thread ran past, if it did.
const Mapping* overrun_stack(const Crash& crash) {
  if (crash.signal_number() != signals::segv || !crash.fault.by_instruction || crash.jump) return nullptr;
  // With no room for a signal's frame, the kernel kills the thread at an instruction that is itself innocent.
  const bool undeliverable = !crash.access && crash.fault.signal && crash.fault.signal->code == signals::sent_by_kernel;
  if (!crash.access && !undeliverable) return nullptr;
  const Address address = crash.access ? crash.access->address : crash.sp - 2048;
  const Mapping* stack = stack_above(crash, address);
  constexpr std::uint64_t probe_reach = 4096;
  return stack != nullptr && address < stack->start && saturating_add(address, probe_reach) >= crash.sp ? stack
                                                                                                        : nullptr;
}

/// The functions that fill the stack, by name so that the point at which it ran out does not matter.
std::vector<std::string> recursing_functions(const Crash& crash) {
  std::map<std::string, std::pair<std::size_t, const Frame*>> counts;
  for (const Frame& frame : crash.frames) {
    auto& [count, example] = counts[frame_label(frame)];
    count += frame.inlined ? 0 : 1;
    example = &frame;
  }
  std::vector<std::string> own;
  std::vector<std::string> runtime;
  for (const auto& [label, entry] : counts) {
    if (entry.first >= std::max<std::size_t>(3, crash.fault.stack.frames.size() / 100)) {
      (crash.runtime.matches(*entry.second) ? runtime : own).push_back(bare_name(label));
    }
  }
  own.erase(std::unique(own.begin(), own.end()), own.end());
  return own.empty() ? runtime : own;
}

}  // namespace

std::optional<Diagnosis> rules::stack_overflow(const Crash& crash) {
  const auto& exception = crash.image.process().exception;
  const bool is_reported = exception && exception->code == windows_codes::stack_overflow;
  const Mapping* stack = is_reported ? nullptr : overrun_stack(crash);
  if (stack == nullptr && !is_reported) return std::nullopt;

  const std::vector<std::string> cycle = recursing_functions(crash);
  Diagnosis diagnosis{.mechanism = mechanisms::stack_overflow, .site = join(cycle, ", ")};
  diagnosis.site_is_unknown = cycle.empty() && crash.fault.stack.memory_lost;
  diagnosis.summary = diagnosis.site_is_unknown
                          ? fmt::format("The stack overflowed in {}; the dump lacks its callers.", crash.own_function())
                      : cycle.empty()
                          ? fmt::format("{} ran out of stack, without deep recursion.", crash.own_function())
                          : fmt::format("The stack overflowed in a recursion through {}.", list_in_words(cycle));
  if (crash.access) diagnosis.evidence.push_back(crash.describe_access() + ".");
  if (is_reported) {
    diagnosis.evidence.push_back(fmt::format("The system reports {}.", exception->name));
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
