#pragma once

#include <string>
#include <vector>

#include "model/finding.h"

namespace inquest {

/// The clusters that hold each listed case exactly once. A part is included only if it is listed without its mixture.
std::vector<const ClusterStudy*> outermost_clusters(const Study& study);

/// The episodes that acting on what is known of a cluster could prevent. It is 0 if nothing is known.
std::uint64_t episodes_at_stake(const ClusterStudy& entry);

struct Conclusion {
  /// The subject of the sentence; either may be empty.
  std::string cluster;
  std::string host;
  std::string sentence;
  /// 0 for a remark.
  std::uint64_t episodes_at_stake = 0;
};

/// What to act on, with the most episodes at stake first, and then the remarks. They fit one screen: the last says how
/// many more there are.
std::vector<Conclusion> conclusions(const Study& study);
/// True if the only conclusion is that nothing was found.
bool is_nothing_found(const std::vector<Conclusion>& list);

}  // namespace inquest
