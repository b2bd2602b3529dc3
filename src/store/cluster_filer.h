#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/site_index.h"
#include "store/store.h"

namespace inquest {

/// What one connection remembers between batches, so that it need not ask for each case.
struct KnownClusters {
  std::set<std::string> with_cases;
  /// For a diagnosed cluster that has no rule: the older cluster that holds the same bug, if there is one.
  std::map<std::string, std::optional<ClusterName>> older;
};

/// Decides which cluster each case of one batch goes to: by its diagnosis, the store's older clusters and its rules.
/// A case from a log goes with the dumps of its bug.
class ClusterFiler {
 public:
  enum class Cases : std::uint8_t { added, replaced };

  /// `known` is filled on first use.
  ClusterFiler(Store& store, std::shared_ptr<KnownClusters>& known, Cases cases);

  /// Nothing if that is the cluster that the diagnosis gives.
  std::optional<ClusterName> cluster_for(const Derived& derived);

 private:
  std::optional<ClusterName> adopting_cluster(const Derived& derived, const ClusterName& diagnosed);
  std::optional<ClusterName> find_older_cluster(const Derived& derived);
  bool holds_same_bug(const std::string& cluster, const Derived& derived);

  Store& store_;
  std::shared_ptr<KnownClusters>& known_;
  Cases cases_;
  SiteIndex sites_;
  std::vector<ClusterRule> rules_;
  /// Each cluster's rules, as indexes into `rules_`.
  std::map<std::string, std::vector<std::size_t>> rules_of_;
};

}  // namespace inquest
