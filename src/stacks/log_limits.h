#pragma once

#include "base/error.h"
#include "base/text.h"

namespace inquest {

/// Limits what is kept from one log. A few kilobytes of compressed input could otherwise fill the memory.
class LogLimits {
 public:
  void add_stacks(std::size_t count) { check(stacks_ += count, 8'000'000, "stacks"); }
  void add_process() { check(++processes_, 1'000'000, "processes or snapshots"); }
  void add_writer() { check(++writers_, 1'000'000, "ranks or hosts"); }

 private:
  static void check(std::size_t count, std::size_t limit, std::string_view what) {
    if (count > limit) fail("it has more than the limit of {} {}; split it", with_commas(limit), what);
  }

  std::size_t stacks_ = 0;
  std::size_t processes_ = 0;
  std::size_t writers_ = 0;
};

}  // namespace inquest
