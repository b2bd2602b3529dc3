#include "study/successors.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "model/build_labels.h"

namespace inquest {
namespace {

constexpr Time never = std::numeric_limits<Time>::max();
constexpr std::size_t shortest_hash = 7;

std::vector<Time> first_sightings(const Population& population) {
  std::vector<Time> by_set(population.feature_sets.size(), never);
  for (const Cell& cell : population.cells) {
    if (cell.first == no_time) continue;
    for (const Index set : {cell.label_set, cell.module_set}) by_set[set] = std::min(by_set[set], cell.first);
  }
  std::vector<Time> by_feature(population.features.size(), never);
  for (Index set = 0; set < by_set.size(); ++set) {
    for (const Index feature : population.feature_sets[set])
      by_feature[feature] = std::min(by_feature[feature], by_set[set]);
  }
  return by_feature;
}

}  // namespace

std::optional<Index> find_feature(const Population& population, const Feature& feature) {
  auto found = std::ranges::find(population.features, feature);
  if (found == population.features.end()) {
    found = std::ranges::find_if(population.features, [&](const Feature& other) {
      return other.kind == feature.kind && other.value == feature.value && to_lower(other.name) == feature.name;
    });
  }
  if (found == population.features.end()) return std::nullopt;
  return static_cast<Index>(found - population.features.begin());
}

std::vector<Index> with_successors(const Population& population, const Feature& feature) {
  const std::optional<Index> own = find_feature(population, feature);
  if (!own) return {};
  std::vector<Index> line = {*own};
  const bool is_version = feature.kind == Feature::Kind::module_version;
  if (!is_version && !names_a_build(feature.name)) return line;

  const std::string module = is_version ? feature.value.substr(0, feature.value.rfind('@') + 1) : "";
  const std::string version = feature.value.substr(module.size());
  // Hashes have no order, so they are ordered by when they first appeared.
  const bool is_hash = version.size() >= shortest_hash && std::ranges::all_of(version, is_hex_digit) &&
                       std::ranges::any_of(version, is_letter);
  const std::vector<Time> seen = first_sightings(population);
  for (Index other = 0; other < population.features.size(); ++other) {
    const Feature& later = population.features[other];
    if (later.kind != feature.kind || later.name != population.features[*own].name || !later.value.starts_with(module))
      continue;
    // A higher version that appeared earlier belongs to another release branch. Without times, the versions alone
    // decide.
    const bool came_later = seen[other] > seen[*own];
    const bool is_higher = strverscmp(later.value.c_str(), feature.value.c_str()) > 0;
    if (is_hash ? came_later : is_higher && (came_later || seen[*own] == never)) line.push_back(other);
  }
  return line;
}

}  // namespace inquest
