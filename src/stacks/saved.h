#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stacks/thread_table.h"

namespace inquest {

/// Each saved process is one line that starts with this mark, so files can be concatenated and launchers can tag lines.
constexpr std::string_view saved_mark = "inquest-stacks ";

std::string save_stacks(const ThreadTable& table);

/// Reads the saved lines of one file.
class SavedStacksLoader {
 public:
  explicit SavedStacksLoader(ThreadTable& table) : table_(table) {}
  ProcessRow load(std::string_view line);

 private:
  ThreadTable& table_;
  /// How many more bytes the stacks may expand to. Stacks refer to frames by number, so a short line can be huge.
  std::uint64_t expansion_budget_ = 64 << 20;
};

}  // namespace inquest
