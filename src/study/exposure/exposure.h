#pragma once

#include <optional>
#include <span>
#include <vector>

#include <map>
#include <string_view>
#include "model/finding.h"
#include "study/counts/cohort.h"

namespace inquest {

/// What a cluster's episodes are divided by: the fleet's hours, the episodes of some programs, or the hosts that
/// crashed. Each summary is computed when it is first asked for.
class Exposure {
 public:
  /// One period of service, or one cell.
  struct Row {
    const ServicePeriod* period = nullptr;
    const Cell* cell = nullptr;
    Index host = 0;
    Index label_set = 0;
    Index module_set = 0;
    double weight = 0;
  };

  struct HostWeight {
    Index host = 0;
    double weight = 0;
  };

  /// Hosts of about the same weight.
  struct HostClass {
    double hosts = 0;
    double weight = 0;
  };

  Exposure(const Cohort& cohort, Basis basis, std::vector<Row> rows);

  static Exposure of_hours(const Cohort& cohort);
  /// Each host of these cells counts once, with the features of its first cell.
  static Exposure of_hosts(const Cohort& cohort, const Cells& cells);

  Basis basis() const { return basis_; }
  const std::vector<Row>& rows() const { return rows_; }
  double total() const { return total_; }
  /// The variance of `total`, if each episode is a Poisson event.
  double variance() const { return variance_; }

  const FeatureCounts& counts() const;
  /// The weight of the cases from logs that say nothing of the feature: they lack its label's key, or its module.
  double weight_of_silent_logs(Index feature) const;
  /// In order of host.
  const std::vector<HostWeight>& hosts() const;
  double weight_of_host(Index host) const;
  /// Indexed by `class_of`.
  const std::vector<HostClass>& host_classes() const;
  std::size_t class_of(double host_weight) const;

  /// About `size` rows, drawn by priority sampling (Duffield, Lund and Thorup), with the weights that keep every sum
  /// unbiased. The draw depends only on the order of the rows, so both engines give the same study.
  std::vector<Row> sample(std::size_t size) const;

 private:
  struct Priority {
    double priority = 0;
    Row row;
  };

  const Cohort& cohort_;
  Basis basis_;
  std::vector<Row> rows_;
  double total_ = 0;
  double variance_ = 0;
  mutable std::optional<FeatureCounts> counts_;
  /// Over the cases from logs: the weight of all, and of those with each label's key or module.
  mutable std::optional<double> log_weight_;
  mutable std::map<std::pair<bool, std::string_view>, double> log_weight_by_subject_;
  mutable std::vector<HostWeight> hosts_;
  mutable std::vector<HostClass> classes_;
  mutable std::vector<Priority> by_priority_;
};

}  // namespace inquest
