#pragma once

#include <optional>
#include <vector>

#include "study/model/screen.h"

namespace inquest {

/// What the rate model says of one cluster.
struct Causes {
  /// Most excess episodes first.
  std::vector<Finding> findings;
  std::vector<RepeatHost> repeat_hosts;
  /// The hosts that stand out even given the other findings, and those of them that are findings themselves.
  std::vector<OutlierHost> outliers;
  std::vector<Index> named_hosts;
};

/// Fits the rate model of each cluster. Making one peels the controls.
class CauseFinder {
 public:
  CauseFinder(Controls& controls, const HostEffects& hosts);

  /// `busy` is the time between the cluster's onset and its end, if it has either.
  Causes causes_of(Index cluster, const std::optional<Period>& busy) const;
  /// The dispersion of the clusters with no cause.
  const Dispersion& dispersion(Basis basis) const { return basis == Basis::fleet ? by_hours_ : by_crashes_; }

 private:
  class Search;

  const Controls& controls_;
  const HostEffects& hosts_;
  std::vector<Screening> screened_;
  Dispersion by_hours_;
  Dispersion by_crashes_;
  Limits limits_;
  std::size_t spare_rows_ = 0;
};

}  // namespace inquest
