#include "base/byte_finder.h"

#include <gtest/gtest.h>

#include <random>

namespace inquest {
namespace {

TEST(ByteFinder, FindsWhatAPlainSearchFinds) {
  std::minstd_rand chance(1);
  for (int round = 0; round < 300; ++round) {
    std::string haystack(chance() % 3000 + 1, 'a');
    const unsigned letters = 2 + chance() % 20;
    for (char& c : haystack) c = static_cast<char>('\xf0' + chance() % letters);
    const std::size_t size = 1 + chance() % (round % 2 == 0 ? 6 : 200);
    const std::size_t start = round % 3 == 0 ? saturating_sub(haystack.size(), size) : chance() % haystack.size();
    const std::string needle = haystack.substr(start, size);
    const ByteFinder finder(as_bytes(needle), as_bytes(haystack));
    for (std::size_t from = 0, expected = 0; expected != std::string::npos; from = expected + 1) {
      expected = haystack.find(needle, from);
      ASSERT_EQ(finder.find(from).value_or(std::string::npos), expected) << "round " << round;
    }
  }
}

}  // namespace
}  // namespace inquest
