#include "app/study/fixes.h"

#include <algorithm>

#include "app/study/explain.h"
#include "base/text.h"
#include "model/build_labels.h"
#include "store/store.h"
#include "study/builds/build_order.h"

namespace inquest {
namespace {

/// A build given without a key is the value of a build label, or else the version (or the start of the build id) of
/// one of the cluster's own modules. One that was never seen is taken to be of the kind that the cluster's cases have.
Feature build_named(const Population& population, Index index, const std::string& build) {
  constexpr std::size_t min_id_digits = 7;
  const Cluster& cluster = population.clusters[index];
  std::vector<std::string> modules = cluster.programs;
  modules.insert(modules.end(), {cluster.site_module, cluster.suspect_module});
  const auto is_build_label = [](const Feature& f) { return f.kind == Feature::Kind::label && names_a_build(f.name); };
  for (const Feature& feature : population.features) {
    const bool is_named =
        feature.value == build || (build.size() >= min_id_digits && std::ranges::all_of(feature.value, is_hex_digit) &&
                                   feature.value.starts_with(build));
    if (is_build_label(feature) && is_named) return feature;
    if (feature.kind == Feature::Kind::module_version && std::ranges::any_of(modules, [&](const std::string& module) {
          const std::string wanted = fmt::format("{}@{}", module, build);
          return feature.value == wanted || (build.size() >= min_id_digits && feature.value.starts_with(wanted));
        }))
      return feature;
  }
  const auto cells = std::ranges::equal_range(population.cells, index, {}, &Cell::cluster);
  for (const Cell& cell : cells) {
    for (const Index label : population.feature_sets[cell.label_set]) {
      const Feature& feature = population.features[label];
      if (is_build_label(feature) && is_version_number(feature.value) == is_version_number(build))
        return {feature.kind, feature.name, build};
    }
  }
  for (const std::string& module : modules) {
    for (const Index loaded : population.feature_sets[cells.front().module_set]) {
      const Feature& feature = population.features[loaded];
      if (feature.value.starts_with(module + "@"))
        return {feature.kind, feature.name, fmt::format("{}@{}", module, build)};
    }
  }
  return {Feature::Kind::label, "build", build};
}

}  // namespace

std::map<std::string, Fix> noted_fixes(Store& store, const Population& population) {
  std::map<std::string, Fix> fixes;
  const ClusterHistories histories = store.cluster_histories();
  for (Index index = 0; index < population.clusters.size(); ++index) {
    const Cluster& cluster = population.clusters[index];
    const auto found = histories.find(cluster.id);
    if (found == histories.end() || found->second.status != ClusterStatus::fixed) continue;
    const std::string& build = found->second.build;
    const std::size_t mark = build.find_first_of("=@");
    if (build.empty()) {
      fixes[cluster.id] = {.since = found->second.status_time};
    } else if (mark != std::string::npos && !trim(build.substr(0, mark)).empty() &&
               !trim(build.substr(mark + 1)).empty() && !build.ends_with('=')) {
      fixes[cluster.id] = parse_fix(build);
    } else {
      fixes[cluster.id] = {.in = build_named(population, index, build)};
    }
    fixes[cluster.id].noted = found->second.status_time;
  }
  return fixes;
}

std::optional<Feature> parse_feature(std::string_view text) {
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    const std::string key = to_lower(trim(text.substr(0, equals)));
    const std::string value(trim(text.substr(equals + 1)));
    if (key.empty() || value.empty()) fail("'{}' is not KEY=VALUE", text);
    const auto kind = key == "module"           ? Feature::Kind::module
                      : key == "module_version" ? Feature::Kind::module_version
                                                : Feature::Kind::label;
    return Feature{kind, key, value};
  }
  if (contains(text, "@")) return Feature{Feature::Kind::module_version, "module_version", std::string(text)};
  return std::nullopt;
}

Fix parse_fix(std::string_view text) {
  if (std::optional<Feature> feature = parse_feature(text)) return {.in = std::move(feature)};
  try {
    return {.since = parse_time(text)};
  } catch (const Error& error) {
    fail("a fix is a time, KEY=VALUE or MODULE@VERSION: {}", error.what());
  }
}

}  // namespace inquest
