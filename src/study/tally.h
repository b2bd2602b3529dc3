#pragma once

#include <array>
#include <functional>
#include <unordered_map>
#include <vector>

#include "model/population.h"

namespace inquest {

/// Up to three distinct hosts, which is as many as a feature needs to be a candidate.
struct FewHosts {
  std::array<Index, 3> hosts{};
  std::uint8_t count = 0;

  bool is_full() const { return count == hosts.size(); }
  void add(Index host);
};

/// The weight of some cells, in all and by feature.
struct Tally {
  struct Count {
    double weight = 0;
    FewHosts hosts;
  };

  double total = 0;
  /// The number of (cluster, host) pairs, and the sum of the squares of their weights.
  double witnesses = 0;
  double sum_of_squares = 0;
  std::unordered_map<Index, Count> features;

  double weight_of(Index feature) const;
  /// Adds another's weights, multiplied by 1 or -1. Hosts are not carried over.
  void add(const Tally& other, double sign);
};

/// The cells must be in the population's order.
Tally tally(const Population& population, const std::vector<const Cell*>& cells,
            const std::function<double(const Cell&)>& weight_of);

/// Episodes on one host are not independent, so a sample counts for no more than its hosts, and less if a few dominate.
double effective_size(double total, double witnesses, double sum_of_squares);

}  // namespace inquest
