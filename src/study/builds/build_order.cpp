#include "study/builds/build_order.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>

#include "base/text.h"
#include "model/build_labels.h"
#include "study/thresholds.h"

namespace inquest {
namespace {

constexpr std::size_t shortest_hash = 7;

std::string_view series_name(const Feature& build) {
  return build.kind == Feature::Kind::label ? std::string_view(build.name)
                                            : std::string_view(build.value).substr(0, build.value.rfind('@'));
}

/// The text in which `strverscmp` finds a version's order. Two control characters put a pre-release first.
std::string sort_key(std::string_view version) {
  if (version.size() > 1 && (version[0] == 'v' || version[0] == 'V') && is_digit(version[1])) version.remove_prefix(1);
  std::string key = to_lower(version);
  for (const std::string_view mark : {"~", "-alpha", "-beta", "-pre", "-rc"}) {
    if (const std::size_t at = key.find(mark); at != std::string::npos) key[at] = '\1';
  }
  return key + '\2';
}

struct Sightings {
  std::optional<Period> life;
  double episodes = 0;

  void add(const Sightings& more) {
    episodes += more.episodes;
    if (more.life) life = covering(life.value_or(*more.life), *more.life);
  }
};

std::vector<Sightings> sightings_by_feature(const Population& population, const Denominators* fleet) {
  std::vector<Sightings> by_set(population.feature_sets.size());
  for (const Cell& cell : population.cells) {
    Sightings seen{.episodes = static_cast<double>(cell.episodes)};
    if (cell.first != no_time) seen.life = {cell.first, cell.last};
    for (const Index set : {cell.label_set, cell.module_set}) by_set[set].add(seen);
  }
  if (fleet != nullptr) {
    for (const ServicePeriod& period : fleet->periods) {
      if (period.from) by_set[period.label_set].add({Period{*period.from, period.until.value_or(*period.from)}});
    }
  }
  std::vector<Sightings> by_feature(population.features.size());
  for (Index set = 0; set < by_set.size(); ++set) {
    for (const Index feature : population.feature_sets[set]) by_feature[feature].add(by_set[set]);
  }
  return by_feature;
}

/// Sorts the builds, and drops those that have no place in the order: all of them, if there is no order.
void put_in_order(const Population& population, const std::vector<Sightings>& seen, double studied_time,
                  std::vector<Index>& builds) {
  const auto version = [&](Index build) { return version_of(population.features[build]); };
  const auto is_numbered = [&](Index build) { return is_version_number(version(build)); };
  const auto numbered = static_cast<double>(std::ranges::count_if(builds, is_numbered));
  if (numbered >= thresholds::mostly_versions * static_cast<double>(builds.size())) {
    std::erase_if(builds, std::not_fn(is_numbered));
    std::ranges::stable_sort(builds, is_older_version, version);
    return;
  }
  std::erase_if(builds, [&](Index build) { return !seen[build].life; });
  std::ranges::stable_sort(builds, {}, [&](Index build) { return seen[build].life->from; });
  if (builds.empty()) return;
  const Period arrivals{seen[builds.front()].life->from, seen[builds.back()].life->from};
  if (arrivals.length() <= thresholds::min_build_spread * studied_time) builds.clear();
}

bool is_rolling(const std::vector<Index>& builds, const std::vector<Sightings>& seen, double studied_time) {
  double episodes = 0;
  double lives = 0;
  for (const Index build : builds) {
    episodes += seen[build].episodes;
    if (seen[build].life) lives += seen[build].episodes * seen[build].life->length();
  }
  return builds.size() >= thresholds::min_rolling_builds &&
         lives <= thresholds::max_rolling_life * studied_time * episodes;
}

}  // namespace

BuildOrder::BuildOrder(const Population& population, const Denominators* fleet) : places_(population.features.size()) {
  const std::vector<Sightings> seen = sightings_by_feature(population, fleet);
  std::map<std::pair<Feature::Kind, std::string_view>, std::vector<Index>> by_name;
  for (Index index = 0; index < population.features.size(); ++index) {
    lives_.push_back(seen[index].life);
    const Feature& feature = population.features[index];
    if (is_build(feature)) by_name[{feature.kind, series_name(feature)}].push_back(index);
  }
  const double studied_time = period_of(population).value_or(Period{}).length();
  for (auto& [name, builds] : by_name) {
    put_in_order(population, seen, studied_time, builds);
    if (builds.size() < 2) continue;
    for (Index rank = 0; rank < builds.size(); ++rank)
      places_[builds[rank]] = {static_cast<Index>(series_.size()), rank};
    series_.push_back({builds, is_rolling(builds, seen, studied_time)});
  }
}

bool is_build(const Feature& feature) {
  return feature.kind == Feature::Kind::module_version ||
         (feature.kind == Feature::Kind::label && names_a_build(feature.name));
}

bool are_of_one_series(const Feature& a, const Feature& b) {
  return a.kind == b.kind && to_lower(series_name(a)) == to_lower(series_name(b));
}

std::string_view version_of(const Feature& build) {
  return std::string_view(build.value).substr(build.kind == Feature::Kind::label ? 0 : build.value.rfind('@') + 1);
}

bool is_version_number(std::string_view version) {
  // The first word with a digit decides, so that "1.2-3-g9fceb02" is a version and "sha-9fceb02" is not.
  const auto is_alphanumeric = [](char c) { return is_letter(c) || is_digit(c); };
  const auto digit = std::ranges::find_if(version, is_digit);
  if (digit == version.end()) return false;
  const std::string_view word(std::find_if_not(std::reverse_iterator(digit), version.rend(), is_alphanumeric).base(),
                              std::find_if_not(digit, version.end(), is_alphanumeric));
  return word.size() < shortest_hash || !std::ranges::all_of(word.substr(1), is_hex_digit) ||
         std::ranges::none_of(word.substr(is_hex_digit(word[0]) ? 0 : 1), is_letter);
}

bool is_older_version(std::string_view a, std::string_view b) {
  return strverscmp(sort_key(a).c_str(), sort_key(b).c_str()) < 0;
}

}  // namespace inquest
