#pragma once

#include <string>
#include <vector>

#include "model/finding.h"

namespace inquest {

std::string features_in_words(const std::vector<Feature>& features, std::size_t max_listed = 5);
/// "null-dereference in Tree::update".
std::string cluster_title(const Cluster& cluster);

/// Each part of a cluster's study as plain sentences, with its counts.
std::string finding_sentence(const Cluster& cluster, const Finding& finding);
std::string onset_sentence(const Change& onset);
std::string end_sentence(const Change& end);
std::string rhythm_sentence(const Rhythm& rhythm);
std::string fix_sentence(const FixCheck& check);
std::string part_sentence(const ClusterStudy& part);

/// The clusters that hold each listed case exactly once. A part is included only if it is listed without its mixture.
std::vector<const ClusterStudy*> outermost_clusters(const Study& study);

struct Conclusion {
  /// The subject of the sentence; either may be empty.
  std::string cluster;
  std::string host;
  std::string sentence;
};

/// What to act on, most urgent first.
std::vector<Conclusion> conclusions(const Study& study);

}  // namespace inquest
