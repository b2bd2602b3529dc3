#pragma once

#include <map>
#include <string>

#include "world.h"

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

/// Studies a world, and adds how the result compares with the truth.
void score_study(const World& world, const Population& population, bool with_fleet, Scores& scores);

/// The same for Fisher's test of each feature on case counts, with Benjamini and Hochberg's correction.
void score_plain_test(const World& world, const Population& population, Scores& scores);

}  // namespace inquest::simulator
