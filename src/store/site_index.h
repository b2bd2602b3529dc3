#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Brings the logs and the dumps of one bug together. A log often lacks part of what a cluster's id is made of: the
/// program, the fault address, or the constant text of a check. So the store's clusters are indexed by their sites.
/// Use one for one batch of cases, as it caches what it reads.
class SiteIndex {
 public:
  explicit SiteIndex(Store& store) : store_(store) {}

  /// A case from the one cluster of dumps that fits a case from a log. Null if none fits, or several do.
  const Derived* dump_of_same_bug(const Derived& text);

  /// Call it for each case that is stored, and `write` after they all are.
  void note(const std::string& id, const Derived& derived);
  /// Also moves the cases from logs that a new cluster of dumps fits.
  void write();

 private:
  const std::vector<Derived>& dumps_at(const std::string& key);
  std::optional<Derived> example_of(const std::string& cluster, const std::string& id);
  void refile(const std::set<std::string>& clusters);

  Store& store_;
  std::map<std::string, std::vector<Derived>> dumps_;
  /// The line of each entry, by its kind and key.
  std::map<std::pair<std::string, std::string>, std::string> noted_;
};

}  // namespace inquest
