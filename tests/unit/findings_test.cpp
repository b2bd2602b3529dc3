#include <gtest/gtest.h>

#include <filesystem>

#include "input/byte_source.h"
#include "targets.h"

namespace inquest {
namespace {

/// Each is TARGET/NAME.xz.
std::vector<std::string> findings() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FINDINGS)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(FINDINGS));
  }
  return names;
}

class Finding : public testing::TestWithParam<std::string> {};

TEST_P(Finding, IsReadOrRefused) {
  const std::filesystem::path name = GetParam();
  const File file = File::open(FINDINGS / name);
  const std::string input = read_all(*open_stream(file), 64 << 20);
  EXPECT_NO_THROW(fuzz::run_target(fuzz::target_named(name.parent_path().string()), input));
}

INSTANTIATE_TEST_SUITE_P(Fuzzing, Finding, testing::ValuesIn(findings()));

}  // namespace
}  // namespace inquest
