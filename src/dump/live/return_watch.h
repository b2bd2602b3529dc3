#pragma once

#include <optional>

#include "base/file.h"
#include "model/process.h"

namespace inquest {

/// Counts how often a live thread reaches an address, with a debug register. The thread is not stopped or traced.
class ReturnWatch {
 public:
  /// Nothing if the kernel does not permit perf events, or the CPU has no debug register to spare.
  static std::optional<ReturnWatch> start(ThreadId thread, Address address);

  bool was_reached() const;

 private:
  explicit ReturnWatch(File counter) : counter_(std::move(counter)) {}

  File counter_;
};

}  // namespace inquest
