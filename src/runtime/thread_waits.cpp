#include "runtime/thread_waits.h"

#include "unwind/symbolize.h"

namespace inquest {

std::optional<FutexCall> futex_call_in(ProcessImage& image, const RawStack& stack) {
  for (const RawFrame& frame : stack.frames) {
    if (const auto call = frame.after_call ? std::nullopt : futex_call(image, frame.registers)) return call;
  }
  return std::nullopt;
}

std::vector<Wait> find_waits(ProcessImage& image, Libc& libc, const std::vector<std::optional<FutexCall>>& calls) {
  std::vector<Wait> waits;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    auto found = calls[i] ? libc.identify_wait(*calls[i]) : std::nullopt;
    if (!found) continue;
    found->thread = image.process().threads[i].id;
    if (found->kind != Wait::Kind::join) found->name = variable_name(image, found->address);
    waits.push_back(std::move(*found));
  }
  return waits;
}

}  // namespace inquest
