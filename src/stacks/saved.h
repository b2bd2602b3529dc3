#pragma once

#include <string>
#include <string_view>

#include "stacks/census.h"

namespace inquest {

/// Each saved process is one line that starts so, which lets files be joined and launchers tag the lines.
constexpr std::string_view saved_mark = "inquest-stacks ";

std::string save_census(const Census& census);

/// Reads the saved lines of one file.
class ProcessLoader {
 public:
  explicit ProcessLoader(Census& census) : census_(census) {}
  CensusProcess load(std::string_view line);

 private:
  Census& census_;
  /// A stack names its frames by number, so a short line can stand for a great deal of text. This much is left.
  std::uint64_t allowance_ = 64 << 20;
};

}  // namespace inquest
