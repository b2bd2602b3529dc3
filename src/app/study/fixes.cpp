#include "app/study/fixes.h"

#include <algorithm>

#include "app/study/explain.h"
#include "base/text.h"
#include "model/build_labels.h"
#include "store/store.h"

namespace inquest {
namespace {

/// A build given without a key is the value of a build label, or else the version (or the start of the build id) of
/// one of the cluster's own modules.
Feature build_named(const Population& population, const Cluster& cluster, const std::string& build) {
  constexpr std::size_t min_id_digits = 7;
  std::vector<std::string> modules = cluster.programs;
  modules.insert(modules.end(), {cluster.site_module, cluster.suspect_module});
  for (const Feature& feature : population.features) {
    if (feature.kind == Feature::Kind::label && names_a_build(feature.name) && feature.value == build) return feature;
    if (feature.kind == Feature::Kind::module_version && std::ranges::any_of(modules, [&](const std::string& module) {
          const std::string wanted = fmt::format("{}@{}", module, build);
          return feature.value == wanted || (build.size() >= min_id_digits && feature.value.starts_with(wanted));
        }))
      return feature;
  }
  return {Feature::Kind::label, "build", build};
}

}  // namespace

std::map<std::string, Fix> noted_fixes(Store& store, const Population& population) {
  std::map<std::string, Fix> fixes;
  const std::map<std::string, ClusterHistory> histories = store.cluster_histories();
  for (const Cluster& cluster : population.clusters) {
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
      fixes[cluster.id] = {.in = build_named(population, cluster, build)};
    }
  }
  return fixes;
}

Fix parse_fix(std::string_view text) {
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    const std::string key = to_lower(trim(text.substr(0, equals)));
    const std::string value(trim(text.substr(equals + 1)));
    if (key.empty() || value.empty()) fail("'{}' is not KEY=VALUE", text);
    const auto kind = key == "module"           ? Feature::Kind::module
                      : key == "module_version" ? Feature::Kind::module_version
                                                : Feature::Kind::label;
    return {.in = Feature{kind, key, value}};
  }
  if (contains(text, "@")) return {.in = Feature{Feature::Kind::module_version, "module_version", std::string(text)}};
  try {
    return {.since = parse_time(text)};
  } catch (const Error& error) {
    fail("a fix is a time, KEY=VALUE or MODULE@VERSION: {}", error.what());
  }
}

}  // namespace inquest
