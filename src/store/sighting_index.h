#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "signature/sighting.h"
#include "store/store.h"

namespace inquest {

/// The sightings of a store's crashes, found by their marks. Use one for one batch of cases, as it caches what it
/// reads.
class SightingIndex {
 public:
  explicit SightingIndex(Store& store) : store_(store) {}

  /// Reads, in a few queries, what the next two functions need for these sightings.
  void prefetch(std::span<const Sighting> sightings);
  /// Null if no account has this id.
  const Sighting* find(const std::string& id);
  /// The sighting of the case that is the same crash; null if none is.
  const Sighting* find_same_crash(const Sighting& sighting);

  void add(Sighting sighting);
  /// Another case now stands for all the accounts that `from` stood for.
  void change_holder(const std::string& from, const std::string& to);
  void write();

 private:
  void fetch_marks(const std::vector<std::string>& marks);
  void fetch_sightings(const std::set<std::string>& ids);
  std::vector<const Sighting*> accounts_of(const std::string& holder);

  Store& store_;
  /// Nothing for an id that the store does not have.
  std::map<std::string, std::optional<Sighting>> by_id_;
  std::map<std::string, std::vector<const Sighting*>> by_mark_;
  std::set<std::string> fetched_marks_;
  std::set<std::string> changed_;
};

}  // namespace inquest
