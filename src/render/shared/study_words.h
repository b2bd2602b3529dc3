#pragma once

#include <string>
#include <vector>

#include "model/finding.h"

namespace inquest {

/// A count or an estimate: "3.5", "1,204".
std::string about(double number);
/// To two significant digits: "2.2", "17", "1,300".
std::string ratio_in_words(double ratio);
/// "14 to 21".
std::string interval_in_words(const Interval& interval);
std::string percent(double share);
std::string p_in_words(double p);
std::string minute_of(Time time);
/// Empty for an unknown time.
std::string day_of(std::optional<Time> time);

/// "region east", "libssl.so.3 version 3.0.11".
std::string feature_in_words(const Feature& feature);
/// The version alone, with a long hash shortened.
std::string version_in_words(const Feature& build);
std::string features_in_words(const std::vector<Feature>& features, std::size_t max_listed = 5);
/// "null-dereference in Tree::update". The second shortens a long site.
std::string whole_cluster_title(const Cluster& cluster);
std::string cluster_title(const Cluster& cluster);

}  // namespace inquest
