#pragma once

#include <string>
#include <string_view>

#include "stacks/thread_table.h"

namespace inquest {

/// Each saved process is one line that starts so, which lets files be joined and launchers tag the lines.
constexpr std::string_view saved_mark = "inquest-stacks ";

std::string save_census(const ThreadTable& table);

/// Reads the saved lines of one file.
class ProcessLoader {
 public:
  explicit ProcessLoader(ThreadTable& table) : table_(table) {}
  ProcessRow load(std::string_view line);

 private:
  ThreadTable& table_;
  /// A stack names its frames by number, so a short line can stand for a great deal of text. This much is left.
  std::uint64_t allowance_ = 64 << 20;
};

}  // namespace inquest
