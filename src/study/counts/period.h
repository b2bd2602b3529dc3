#pragma once

#include <optional>

#include "model/population.h"

namespace inquest {

constexpr Time one_minute = 60;
constexpr Time one_hour = 60 * one_minute;
constexpr Time one_day = seconds_per_day;
constexpr Time one_week = 7 * one_day;

/// From the first moment to the last.
struct Period {
  Time from = 0;
  Time until = 0;

  double length() const { return static_cast<double>(until - from); }
  bool contains(Time time) const { return time >= from && time <= until; }
};

/// The result has no length if the periods do not overlap.
Period overlap(const Period& a, const Period& b);

/// The shortest period that holds both.
Period covering(const Period& a, const Period& b);

/// The times of the population's first and last case, if any has one.
std::optional<Period> period_of(const Population& population);

}  // namespace inquest
