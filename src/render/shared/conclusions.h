#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/records.h"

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
  bool is_back_again = false;
};

/// How many conclusions are given: those that fit a terminal's screen, or up to 50.
enum class Room : std::uint8_t { screen, page };

/// What to act on: the clusters that are back again, then the most episodes at stake, then the remarks. The last say
/// how many were left out for lack of room, and because their clusters are ignored or fixed.
std::vector<Conclusion> conclusions(const Study& study, const ClusterHistories& histories, Room room);
/// True if the only conclusion is that nothing was found.
bool is_nothing_found(const std::vector<Conclusion>& list);

}  // namespace inquest
