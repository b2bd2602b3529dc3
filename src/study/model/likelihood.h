#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/finding.h"

namespace inquest {

/// The maximum of a likelihood.
struct Fit {
  /// Without the ridge.
  double log_likelihood = 0;
  /// The log rate where no term holds, and each term's log rate ratio.
  double intercept = 0;
  std::vector<double> effects;
  std::vector<double> errors;
};

/// The likelihood of the rate model, which docs/study.md gives as a formula. Given the sum of a row's episodes and its
/// exposure, the episodes are binomial. Each host has a rate of its own, from a gamma distribution, which is profiled
/// out. Where the exposure is exact, this is negative binomial regression.
class Likelihood {
 public:
  /// Bit i of a pattern says whether term i holds.
  using Pattern = std::uint32_t;

  struct Count {
    /// An index into the patterns.
    std::uint32_t pattern = 0;
    double cases = 0;
    double exposure = 0;
  };

  Likelihood(std::size_t terms, std::vector<Pattern> patterns);

  /// Adds one host, whose rate has this variance. Each pattern appears at most once.
  void add_host(const std::vector<Count>& counts, double variance);

  Fit maximise() const;
  /// The 95% interval of a term's rate ratio: from the profile likelihood, or Wald's where the two agree.
  Interval interval(const Fit& fit, std::size_t term) const;

 private:
  struct Host {
    /// Its counts end here in `counts_`.
    std::size_t end = 0;
    double shape = 0;
  };
  struct Solver;

  std::size_t terms_;
  std::vector<Pattern> patterns_;
  std::vector<Host> hosts_;
  std::vector<Count> counts_;
  /// By pattern: the hosts whose rate does not vary, and all hosts.
  std::vector<Count> even_;
  std::vector<Count> all_;
};

}  // namespace inquest
