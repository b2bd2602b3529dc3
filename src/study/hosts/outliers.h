#pragma once

#include <vector>

#include "study/hosts/dispersion.h"

namespace inquest {

/// A host with far more of some crashes than its size explains.
struct OutlierHost {
  Index host = 0;
  std::uint64_t episodes = 0;
  double p_adjusted = 1;
};

/// Tests hosts against their share of the hours, which is raised if they also have more than that of other crashes.
class HostTest {
 public:
  /// `cases` are some or all of the cluster's cells. `common` is the dispersion of other clusters.
  HostTest(const Controls& controls, Index cluster, const Cells& cases, const Dispersion& common);
  /// For crashes of many clusters. Each cluster counts once on a host.
  HostTest(const Controls& controls, const Cells& rare);

  double expected_share(Index host) const;
  /// Most episodes first.
  std::vector<OutlierHost> outliers() const;
  /// Whether a host still stands out among some hosts, itself included, with this expected share and `total` episodes.
  bool stands_out_among(double share_of_peers, Index host, std::uint64_t episodes, std::uint64_t total) const;

 private:
  HostTest(const Controls& controls, const std::vector<Index>& programs, const Cells& tested, double prior);

  double controls_on(Index host) const;
  /// Corrected for the number of hosts. Any value above the limit may be given as 1.
  double p_adjusted(Index host, std::uint64_t episodes, std::uint64_t total, double share) const;

  const Controls& controls_;
  std::shared_ptr<const Exposure> crashes_;
  bool runs_everywhere_;
  double prior_;
  /// The tested crashes are part of `crashes_`, so their weight there is subtracted.
  std::vector<Exposure::HostWeight> tested_;
  double others_;
  std::vector<HostEpisodes> counts_;
  /// Not set for rare crashes.
  std::optional<Dispersion> dispersion_;
  double limit_ = thresholds::significance;
};

/// Finds the hosts that have too many of the crashes that are rare, or that happen nowhere else.
std::vector<OutlierHost> hosts_with_many_rare_crashes(const Controls& controls);
bool is_rare(const Cohort& cohort, Index cluster);

}  // namespace inquest
