#pragma once

#include <vector>

#include "study/counts/cohort.h"

namespace inquest {

/// Holds for one feature, or for the builds of a series from `first` to `last`.
struct Condition {
  Index first = 0;
  Index last = 0;

  bool is_range() const { return first != last; }
  auto operator<=>(const Condition&) const = default;
};

/// Something that multiplies a cluster's rate where it holds.
struct Term {
  enum class Kind : std::uint8_t {
    /// One condition, or two that are both needed.
    cause,
    host,
    /// The time between the cluster's onset and its end. It is adjusted for, and not reported.
    period,
    /// Where two causes both hold. It lets their rates add up rather than multiply, and is not reported.
    overlap,
  };

  Kind kind = Kind::cause;
  std::vector<Condition> conditions;
  Index host = 0;

  auto operator<=>(const Term&) const = default;
};

using Terms = std::vector<Term>;

Terms with(Terms terms, Term added);
Terms replacing(Terms terms, std::size_t index, Term replacement);
/// Also drops the overlaps that the term is a part of.
Terms without(Terms terms, std::size_t index);

bool holds(const Cohort& cohort, const Condition& condition, Index label_set, Index module_set);
/// Whether the condition is on builds that follow one another, and so also marks a period of time.
bool is_rolling(const Cohort& cohort, const Condition& condition);

}  // namespace inquest
