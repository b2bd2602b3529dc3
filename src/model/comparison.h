#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "model/finding.h"

namespace inquest {

/// One of the two releases of a comparison.
struct ReleaseSide {
  Feature feature;
  std::uint64_t cases = 0;
  std::uint64_t episodes = 0;
  /// Those that are known to have run it.
  std::uint64_t hosts = 0;
  std::optional<double> hours;
};

struct ClusterChange {
  Cluster cluster;
  std::uint64_t old_cases = 0;
  std::uint64_t new_cases = 0;
  std::uint64_t old_episodes = 0;
  std::uint64_t new_episodes = 0;
  /// Only for a cluster that is worse or better.
  std::optional<double> rate_ratio;
  Interval rate_ratio_interval;
};

enum class ReleaseOutcome : std::uint8_t { unknown, no_clear_change, worse, better };

constexpr std::string_view release_outcome_name(ReleaseOutcome outcome) {
  constexpr std::array<std::string_view, 4> names = {"unknown", "no-clear-change", "worse", "better"};
  return names.at(static_cast<std::size_t>(outcome));
}

/// A new release against an old one.
struct ReleaseComparison {
  ReleaseSide old_release;
  ReleaseSide new_release;
  /// What each cluster is compared with.
  Basis basis = Basis::fleet;
  /// These three are for all crashes together, and need hours.
  ReleaseOutcome outcome = ReleaseOutcome::unknown;
  std::optional<double> rate_ratio;
  Interval rate_ratio_interval;
  /// Each list has the most episodes first, and no cluster is in two.
  std::vector<ClusterChange> added;
  std::vector<ClusterChange> gone;
  std::vector<ClusterChange> worse;
  std::vector<ClusterChange> better;

  bool is_worse() const { return outcome == ReleaseOutcome::worse || !worse.empty(); }
};

}  // namespace inquest
