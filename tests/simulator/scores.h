#pragma once

#include <map>
#include <string>

namespace inquest::simulator {

/// A count of events out of a number of trials.
struct Rate {
  std::size_t count = 0;
  std::size_t of = 0;

  void add(bool happened) {
    count += happened ? 1 : 0;
    ++of;
  }
};

using Scores = std::map<std::string, Rate>;

}  // namespace inquest::simulator
