#include "app/study/compare.h"

#include "app/study/fixes.h"
#include "app/study/inputs.h"
#include "base/error.h"
#include "base/text.h"
#include "study/builds/build_order.h"

namespace inquest {

Releases parse_releases(std::string_view old_release, std::string_view new_release) {
  const auto parse = [](std::string_view text) {
    const std::optional<Feature> release = parse_feature(text);
    if (!release) fail("'{}' is not KEY=VALUE or MODULE@VERSION; a release is given as in build=1.2.0", text);
    if (release->name == "host") fail("'{}' names a host; compare the values of a label such as build", text);
    return *release;
  };
  const Releases releases{parse(old_release), parse(new_release)};
  if (!are_of_one_series(releases.old_release, releases.new_release) || releases.old_release == releases.new_release)
    fail("'{}' and '{}' are not two values of one label, or two versions of one module", old_release, new_release);
  return releases;
}

ReleaseComparison compare(Store& store, const Setting& setting, const Releases& releases, Warnings& warnings) {
  const std::vector<std::string> key = {releases.new_release.name};
  // A cluster is not new just because a filter hides its earlier cases.
  std::set<std::string> not_new;
  if (!setting.selection.is_everything()) {
    StudyInputs all = read_inputs(store, {.fleet = setting.fleet, .machine = setting.machine}, {}, key);
    not_new = seen_before(std::move(all.population), std::move(all.setting), releases);
  }
  StudyInputs inputs = read_inputs(store, setting, {}, key);
  warn_of_file_times(inputs.population, warnings);
  warn_of_missing_hosts(inputs.population, warnings);
  ReleaseComparison result =
      compare(std::move(inputs.population), std::move(inputs.setting), releases, not_new, warnings);
  for (auto* changes : {&result.added, &result.gone, &result.worse, &result.better})
    add_examples(store, *changes, &ClusterChange::cluster);
  return result;
}

}  // namespace inquest
