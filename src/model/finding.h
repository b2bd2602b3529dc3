#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/population.h"

namespace inquest {

/// Something that a cluster goes with.
struct Finding {
  Feature feature;
  /// A second feature that is needed as well.
  std::vector<Feature> together_with;
  /// The cluster's episodes that have it, and their hosts.
  std::uint64_t episodes = 0;
  std::uint64_t hosts = 0;
  /// The other crashes' episodes that have it, and all of those that were compared.
  std::uint64_t control_episodes = 0;
  std::uint64_t control_total = 0;
  double odds_ratio = 0;
  double p_adjusted = 1;
  /// Features that look significant only because of this one.
  std::vector<Feature> explains;
  /// Features that the data cannot tell from this one.
  std::vector<Feature> ties;

  bool is_host() const { return feature.kind == Feature::Kind::label && feature.name == "host"; }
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

struct ClusterStudy {
  Cluster cluster;
  Verdict verdict = Verdict::undetermined;
  /// Why that verdict, as a sentence.
  std::string reason;
  std::vector<Finding> findings;
  /// Why there is no finding, as a sentence; empty if there is one.
  std::string why_no_finding;
};

struct SuspectHost {
  std::string host;
  Verdict verdict = Verdict::host_specific;
  std::string reason;
};

struct Study {
  std::vector<ClusterStudy> clusters;
  std::vector<SuspectHost> suspect_hosts;
};

}  // namespace inquest
