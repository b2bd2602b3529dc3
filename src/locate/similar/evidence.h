#pragma once

#include <array>
#include <cstddef>

#include "locate/similar/paste_features.h"

namespace inquest {

/// The sums that a score weighs. docs/similar-code.md describes the model.
namespace terms {
enum EvidenceTerm : std::uint8_t {
  /// For each FeatureKind: how many features the paired instructions share, and the sum of their rarities.
  shared_count = 0,
  shared_rarity = shared_count + feature_kind_count,
  /// The steps between pairs. A slip changes the distance between the paste and the routine by a few instructions.
  short_slip = shared_rarity + feature_kind_count,
  medium_slip,
  long_slip,
  followed_branch,
  leap,
  /// A leap after a jump or a return in the paste.
  leap_between_blocks,
  /// The logarithm of the routine's length, for each leap and once for the routine.
  leap_reach,
  routine_length,
  /// The rarities of the paste's features that are in the routine, but not in a pair.
  rarity_elsewhere,
  /// The operations of the routine, in or between close pairs, that the paste lacks.
  surplus,

  /// The rest weigh the answer "none of these": what the paste has, by kind, and what no file has.
  pasted_count,
  pasted_rarity = pasted_count + feature_kind_count,
  absent_count = pasted_rarity + feature_kind_count,
  searched_size = absent_count + feature_kind_count,
  always,
  count
};
}  // namespace terms

using Evidence = std::array<double, terms::count>;

/// The weight of each term, as bench/similar_fit.py prints them.
const Evidence& fitted_weights();

/// The logarithm of the odds, up to a constant that is the same for every routine.
double weigh(const Evidence& evidence);

/// The evidence that the paste is from none of the routines that were found.
Evidence evidence_for_none(const PasteFeatures& paste);

}  // namespace inquest
