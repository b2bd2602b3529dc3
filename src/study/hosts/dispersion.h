#pragma once

#include <vector>

#include "study/exposure/baseline.h"

namespace inquest {

/// How much more a host's count varies than a Poisson count: its variance is m (1 + repeats) + m² variance.
struct Dispersion {
  /// Of the hosts' rates, about a mean of 1.
  double variance = 0;
  /// Above 0 if a host that has met a bug tends to meet it again, however rare the bug is.
  double repeats = 0;

  /// The shape of the negative binomial distribution of a count with this mean.
  double shape(double mean) const;
  /// How many of a host's episodes are expected to be independent of its earlier ones.
  double independent(std::uint64_t episodes, double mean) const;
  bool operator==(const Dispersion&) const = default;
};

/// A cluster's episodes on one host, beside the host's exposure.
struct HostCount {
  Index host = 0;
  double episodes = 0;
  /// In units of `Reference::size`.
  double exposure = 0;
  /// The episodes that are expected for each unit of exposure.
  double odds = 0;
  /// How many hosts this stands for.
  double copies = 1;

  double share() const { return odds / (1 + odds); }
  double mean() const { return (episodes + exposure) * share(); }
};

/// The hosts on which a cluster has episodes, under one rate for all.
std::vector<HostCount> count_by_host(const Baseline& baseline, const ComparedExposure& reference);

/// The dispersion that the unpeeled clusters have in common, against hours or against other crashes.
Dispersion common_dispersion(const Controls& controls, Basis basis);
enum class Repeats : std::uint8_t { estimated, as_given };

/// `common`, unless one cluster's counts are clearly more uneven.
Dispersion own_dispersion(const std::vector<HostCount>& counts, const Dispersion& common,
                          Repeats repeats = Repeats::estimated);

}  // namespace inquest
