#pragma once

#include <optional>
#include <vector>

#include "study/cohort.h"

namespace inquest {

/// With fewer controls than this, their shares are too imprecise to use.
constexpr double enough_controls = 20;

/// A feature that is over-represented in a sample.
struct Excess {
  Index feature = 0;
  /// Bonferroni-corrected for the number of features.
  double p_adjusted = 1;
  /// The log-likelihood ratio, by which features are ranked.
  double fit = 0;
  double share = 0;
  bool by_fleet = false;
  /// Set if the feature is significant only together with this second one.
  std::optional<Index> partner;
};

/// What a cluster is compared with: the fleet's hours for the fleet's labels, and other crashes for other features.
class Baseline {
 public:
  /// All of a cluster's controls, and the whole fleet.
  Baseline(const Cohort& cohort, Index cluster);
  /// Only the controls and hours that have all of `required`, and none of the combinations in `excluded`.
  Baseline(const Cohort& cohort, Index cluster, const std::vector<Index>& required,
           const std::vector<std::vector<Index>>& excluded);
  Baseline(const Baseline&) = delete;
  Baseline& operator=(const Baseline&) = delete;
  ~Baseline() = default;

  double control_size() const { return control_size_; }
  double control_share(Index feature) const;
  /// Nothing if the fleet does not know the feature, or cannot be trusted on it for this cluster.
  std::optional<double> fleet_share(Index feature) const;
  /// The feature's share of the fleet, else of the controls, if there are any.
  std::optional<double> expected_share(Index feature) const;

  /// `size` is the effective sample size.
  std::optional<Excess> test(Index feature, double share, double size, double limit) const;
  /// All significant features, best fit first.
  std::vector<Excess> test(const FeatureCounts& cases, double limit) const;

 private:
  /// The p-value is not yet corrected. Nothing if the excess is small.
  std::optional<Excess> compare(Index feature, double share, double size) const;
  /// Tests the features that every case has. Few features could do that by chance, so the correction is much smaller.
  std::vector<Excess> test_universal(const FeatureCounts& cases, double limit) const;
  bool is_bound_to_be_there(Index feature) const;
  bool program_has_hosts_of_its_own() const;
  void doubt_fleet();

  const Cohort& cohort_;
  Index cluster_;
  /// The controls' counts are `added_` minus `removed_`.
  const FeatureCounts* added_ = &narrowed_;
  FeatureCounts removed_;
  FeatureCounts narrowed_;
  double control_total_ = 0;
  double control_size_ = 0;
  const Shares* shares_ = nullptr;
  Shares narrowed_shares_;
  bool among_other_programs_ = false;
};

}  // namespace inquest
