#include "study/builds/successors.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

/// Whether `fixed` is a patch to an older release branch than `other`'s, as 1.9.5 is beside 2.0.0.
bool is_patch_of_another_branch(std::string_view fixed, std::string_view other) {
  const std::size_t patch = fixed.rfind('.');
  return std::ranges::count(fixed, '.') >= 2 && fixed.substr(patch) != ".0" &&
         !other.starts_with(fixed.substr(0, patch + 1));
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

std::vector<Index> features_with_fix(const Cohort& cohort, const Fix& fix) {
  const Population& population = cohort.population;
  const Feature& named = *fix.in;
  const std::optional<Index> own = find_feature(population, named);
  std::vector<Index> fixed;
  if (own) fixed.push_back(*own);
  if (!is_build(named)) return fixed;

  const auto first_seen = [&](Index build) {
    const std::optional<Period>& life = cohort.builds.life_of(build);
    return life ? std::optional(life->from) : std::nullopt;
  };
  const std::optional<Time> arrival = own && first_seen(*own) ? first_seen(*own) : fix.noted;
  const std::string_view version = version_of(named);
  for (Index other = 0; other < population.features.size(); ++other) {
    const Feature& build = population.features[other];
    if (other == own || !are_of_one_series(build, named)) continue;
    const bool has_times = arrival && first_seen(other);
    if (is_version_number(version) && is_version_number(version_of(build))) {
      // A higher version that ran before a patch to an older branch was made cannot have that patch.
      const bool lacks_patch =
          has_times && first_seen(other) < arrival && is_patch_of_another_branch(version, version_of(build));
      if (is_older_version(version, version_of(build)) && !lacks_patch) fixed.push_back(other);
    } else if (has_times && first_seen(other) > arrival) {
      fixed.push_back(other);
    }
  }
  return fixed;
}

}  // namespace inquest
