#pragma once

#include <optional>
#include <span>
#include <vector>

#include "study/exposure/baseline.h"

namespace inquest {

/// The data of one rate model: a row for each cell of its episodes, and for each piece of its exposure.
struct Table {
  struct Row {
    Index host = 0;
    Index label_set = 0;
    Index module_set = 0;
    /// Unweighted: the cluster's episodes, and those of other crashes.
    std::uint32_t episodes = 0;
    std::uint32_t control_episodes = 0;
    bool in_period = false;
    Time time = no_time;
    /// The weighted episodes.
    double cases = 0;
    /// In units that are each as precise as one Poisson event.
    double exposure = 0;
  };

  struct Options {
    /// A larger exposure is sampled.
    std::size_t max_rows = thresholds::max_rows;
    /// Sets `in_period`.
    std::optional<Period> period;
  };

  /// `weights` has one for each of `cells`.
  Table(const Cohort& cohort, const Cells& cells, std::span<const double> weights, const ComparedExposure& reference,
        const Options& options);

  Basis basis;
  /// In order of host.
  std::vector<Row> rows;
};

}  // namespace inquest
