#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/population.h"

namespace inquest {

/// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;
};

/// What episodes are divided by to give a rate: the fleet's hours, other crashes, or the hosts that crashed.
enum class Basis : std::uint8_t { fleet, other_crashes, hosts };

constexpr std::string_view basis_name(Basis basis) {
  return basis == Basis::fleet ? "fleet" : basis == Basis::other_crashes ? "other-crashes" : "hosts";
}

/// The consecutive builds in which a rate is raised.
struct BuildRange {
  Feature first;
  Feature last;
  /// The oldest build at which the range could begin, and the newest at which it could end.
  Feature earliest;
  Feature latest;
  /// Whether older builds are known, and whether newer ones are clearly better.
  bool has_start = false;
  bool has_end = false;
  /// Whether the builds follow one another, rather than run side by side.
  bool is_rolling = false;
};

/// A feature that raises a cluster's rate. For a range of builds, the feature is the first of them.
struct Finding {
  Feature feature;
  /// A second feature that is needed as well.
  std::vector<Feature> together_with;
  /// Set if the feature is one of some ordered builds.
  std::optional<BuildRange> builds;
  Basis basis = Basis::other_crashes;
  /// Adjusted for the cluster's other findings.
  double rate_ratio = 1;
  Interval rate_ratio_interval;
  /// The other value of the label, if the ratio is against just one.
  std::optional<Feature> reference;
  /// How many episodes would not have happened without the feature.
  std::uint64_t excess_episodes = 0;
  /// The number of the cluster's episodes that have the feature, and of their hosts.
  std::uint64_t episodes = 0;
  std::uint64_t hosts = 0;
  /// Those episodes as a share of the cluster's.
  double share = 0;
  Interval share_interval;
  /// The feature's share of what `basis` names.
  double expected_share = 0;
  /// The control episodes that have the feature, and all control episodes.
  std::uint64_t control_episodes = 0;
  std::uint64_t control_total = 0;
  double odds_ratio = 0;
  Interval odds_ratio_interval;
  double p_adjusted = 1;
  /// Confounded features, which look significant only because of this one.
  std::vector<Feature> explains;
  /// Features that fit about as well in the place of `feature`, and in the place of `together_with`.
  std::vector<Feature> ties;
  std::vector<Feature> partner_ties;
  /// In a mixture, the id of the part to which this finding and its counts refer.
  std::string part;

  bool is_host() const { return feature.kind == Feature::Kind::label && feature.name == "host"; }
};

/// Builds that raise the rate of many clusters together.
struct OverallFinding {
  Finding finding;
  std::uint64_t clusters = 0;
  std::uint64_t episodes = 0;
};

/// A host on which a cluster keeps coming back.
struct RepeatHost {
  std::string host;
  std::uint64_t episodes = 0;
  /// Its episodes, divided by the number that the cluster's findings and its size would give it.
  double rate_ratio = 1;
};

/// The first or last build in which a cluster was seen, and the furthest in which it could have been present unseen.
struct BuildBound {
  Feature build;
  std::optional<Feature> furthest;
};

/// A cluster's rate in each build, relative to its mean.
struct BuildRates {
  struct Point {
    /// The same, unless there are too many builds for a point each.
    Feature first;
    Feature last;
    std::uint64_t episodes = 0;
    /// Nothing if there is nothing to divide by.
    std::optional<double> relative_rate;
    Interval interval;
  };

  Basis basis = Basis::other_crashes;
  std::vector<Point> points;
};

/// A measurement that most of a cluster has, and most other crashes lack.
struct Trait {
  Feature feature;
  double share = 0;
  double share_elsewhere = 0;
};

/// A change point: the time at which a cluster began or ended.
struct Change {
  Time time = 0;
  /// The bounds of the estimate of `time`.
  Time earliest = 0;
  Time latest = 0;
  /// Episodes on the quiet side (before an onset, after an end), and how many the busy side's rate would give there.
  std::uint64_t observed = 0;
  double expected = 0;
  double p_adjusted = 1;
  /// The features that appeared on the cluster's hosts at that time, and those that disappeared.
  std::vector<Feature> arrived;
  std::vector<Feature> left;
};

/// A window of each hour, day or week in which the episodes are concentrated.
struct Rhythm {
  /// In seconds. `start` counts from the hour, from midnight or from Monday, in UTC.
  Time period = 0;
  Time start = 0;
  Time width = 0;
  /// The episodes in the window, and all that have a time.
  std::uint64_t episodes = 0;
  std::uint64_t total = 0;
  double p_adjusted = 1;
};

enum class FixOutcome : std::uint8_t { held, too_early, reduced, failed };

constexpr std::string_view fix_outcome_name(FixOutcome outcome) {
  constexpr std::array<std::string_view, 4> names = {"held", "too-early", "reduced", "failed"};
  return names.at(static_cast<std::size_t>(outcome));
}

/// A fix that a user reported. It applies from a time onward, or to the cases with a build or a module version.
struct Fix {
  std::optional<Time> since;
  std::optional<Feature> in;
  /// When the cluster was marked as fixed, if it was.
  std::optional<Time> noted;
};

struct FixCheck {
  Fix fix;
  FixOutcome outcome = FixOutcome::too_early;
  /// Episodes with the fix, and how many there would have been without it.
  std::uint64_t observed = 0;
  double expected = 0;
  /// The probability of so few episodes if the rate had not changed.
  double p = 1;
  /// Whether builds after the one named were seen, and were counted as having the fix.
  bool counts_later_builds = false;
  /// True if this is the check of the whole store, because a filter would have hidden that the crash is back.
  bool ignores_filter = false;
};

/// Equal bins of time, shared by all of a study's timelines.
struct TimeAxis {
  Time start = 0;
  Time step = 0;
  std::size_t bins = 0;
};

struct HostTimeline {
  std::string host;
  /// These include the cases that have no time.
  std::uint64_t count = 0;
  std::uint64_t episodes = 0;
  /// Cases by bin; empty bins are left out.
  std::map<std::size_t, std::uint64_t> cases;
};

struct Timeline {
  /// One for each bin.
  std::vector<std::uint64_t> cases;
  std::vector<std::uint64_t> episodes;
  /// The hosts with most episodes, most first; then the rest together, under an empty name.
  std::vector<HostTimeline> hosts;
  std::optional<BuildRates> builds;
};

enum class Verdict : std::uint8_t { hardware_suspected, host_specific, software, undetermined };

constexpr std::string_view verdict_name(Verdict verdict) {
  switch (verdict) {
    case Verdict::hardware_suspected:
      return "hardware-suspected";
    case Verdict::host_specific:
      return "host-specific";
    case Verdict::software:
      return "software";
    default:
      return "undetermined";
  }
}

/// One of the conditions that define a part of a mixture.
struct TraitTest {
  Feature trait;
  bool present = true;
};

struct ClusterStudy {
  Cluster cluster;
  Verdict verdict = Verdict::undetermined;
  /// The reason for the verdict, as a sentence.
  std::string reason;
  std::vector<Finding> findings;
  /// Why there is no finding, as a sentence; empty if there is one.
  std::string why_no_finding;
  /// The features that all its cases have. Set only if there are no controls to compare with.
  std::vector<Feature> shared;
  std::vector<Trait> traits;
  /// Highest rate first.
  std::vector<RepeatHost> repeat_hosts;
  std::optional<BuildBound> introduced;
  std::optional<BuildBound> last_seen_in;
  std::optional<Change> onset;
  std::optional<Change> end;
  std::optional<Rhythm> rhythm;
  std::optional<FixCheck> fix;
  /// A mixture lists the ids of its parts, which follow it in the study. A part has `parent` and `defined_by`.
  std::vector<std::string> parts;
  std::string parent;
  std::vector<TraitTest> defined_by;
  /// Those of the study's warnings that are about this cluster alone.
  std::vector<std::string> warnings;
  /// Only when asked for.
  std::optional<Timeline> timeline;
};

struct SuspectHost {
  std::string host;
  Verdict verdict = Verdict::host_specific;
  std::string reason;
  /// The episodes for which the host is suspected, and the ids of their clusters.
  std::uint64_t episodes = 0;
  std::vector<std::string> clusters;
  /// The CPU core on which those episodes crashed, if chance is unlikely to explain that.
  std::optional<int> cpu;
};

struct Study {
  /// All selected cases, even if only one cluster is listed.
  std::uint64_t cases = 0;
  /// The number of hosts in the fleet; 0 without a fleet.
  std::uint64_t fleet_hosts = 0;
  /// The label that was taken as the host; empty if none was.
  std::string machine;
  std::vector<ClusterStudy> clusters;
  std::optional<OverallFinding> overall;
  std::vector<SuspectHost> suspect_hosts;
  /// Only with timelines, and if any case has a time.
  std::optional<TimeAxis> axis;
  /// Only with timelines: some labels of the cases and the fleet, and the newest builds of each series, oldest first.
  std::vector<Feature> labels;
  std::vector<std::vector<Feature>> releases;
  /// The user chose the listed cluster, by its id or by a condition.
  bool is_of_one_cluster = false;
};

/// All the crashes on one host.
struct HostHistory {
  std::string host;
  /// The labels of the host's latest case.
  std::map<std::string, std::string> labels;
  std::optional<TimeAxis> axis;
  /// Counted on this host alone, each with its latest cases and a timeline that has no `hosts`.
  std::vector<std::pair<Cluster, Timeline>> clusters;
};

}  // namespace inquest
