#pragma once

#include "scores.h"
#include "world.h"

namespace inquest::simulator {

/// Studies a world, and adds how the result compares with the truth.
void score_study(const World& world, const Population& population, bool with_fleet, Scores& scores);

/// The same for Fisher's test of each feature on case counts, with Benjamini and Hochberg's correction.
void score_plain_test(const World& world, const Population& population, Scores& scores);

}  // namespace inquest::simulator
