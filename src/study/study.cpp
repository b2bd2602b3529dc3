#include "study/study.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "study/builds/all_crashes.h"
#include "study/builds/build_rates.h"
#include "study/builds/comparison.h"
#include "study/builds/fix_check.h"
#include "study/builds/label_lists.h"
#include "study/builds/successors.h"
#include "study/counts/machines.h"
#include "study/counts/spellings.h"
#include "study/exposure/fleet_join.h"
#include "study/mixtures/parts.h"
#include "study/mixtures/traits.h"
#include "study/time/change_points.h"
#include "study/time/timeline.h"
#include "study/verdict/verdict.h"

namespace inquest {
namespace {

constexpr std::size_t hosts_in_a_map = 24;

/// Joins the fleet to the cases, and moves both to their machines. The result is null if the fleet has no hours.
std::unique_ptr<Denominators> apply_setting(Population& population, Setting& setting, Warnings& warnings) {
  warn_of_split_spellings(population, setting.fleet, warnings);
  // A fleet may list either the pods or the machines.
  const bool has_machines = !setting.machine.empty() && setting.machine != "host";
  const bool move_first = has_machines && !(setting.fleet && lists_the_hosts(*setting.fleet, population));
  if (move_first) move_to_machines(population, nullptr, setting.machine, warnings);
  if (!setting.fleet) return nullptr;
  if (move_first) move_to_machines(*setting.fleet, setting.machine);
  auto fleet =
      std::make_unique<Denominators>(join_fleet(population, std::move(*setting.fleet), setting.selection, warnings));
  if (has_machines && !move_first) move_to_machines(population, fleet.get(), setting.machine, warnings);
  return fleet->hours > 0 ? std::move(fleet) : nullptr;
}

/// The steps that come before the search for causes.
struct Groundwork {
  Groundwork(const Population& population, const Denominators* fleet)
      : cohort(population, fleet), controls(cohort), hosts(weigh_hosts(controls)) {}

  Cohort cohort;
  Controls controls;
  HostEffects hosts;
};

/// Computes the parts of a ClusterStudy that do not depend on findings: traits, change points, fix check and timeline.
class ClusterSummarizer {
 public:
  ClusterSummarizer(const Controls& controls, const StudyOptions& options, const std::optional<TimeAxis>& axis)
      : cohort_(controls.cohort), options_(options), axis_(axis), traits_(controls), rates_(controls) {}

  ClusterStudy of(Index cluster) {
    ClusterStudy entry{.cluster = cohort_.population.clusters[cluster]};
    if (cohort_.is_studied(cluster)) {
      entry.traits = traits_.traits_of(cluster);
      place_in_time(rates_, cluster, entry);
    }
    if (const auto fix = options_.fixes.find(entry.cluster.id); fix != options_.fixes.end())
      entry.fix = check_fix(rates_, cluster, fix->second, entry.onset, options_.setting.selection.until);
    if (options_.timelines)
      entry.timeline = timeline(cohort_.population, cohort_.cells_of(cluster), axis_, hosts_in_a_map);
    return entry;
  }

 private:
  const Cohort& cohort_;
  const StudyOptions& options_;
  const std::optional<TimeAxis>& axis_;
  TraitFinder traits_;
  RateContrast rates_;
};

std::vector<Mixture> find_mixtures(const Groundwork& base, const StudyOptions& options,
                                   const std::optional<TimeAxis>& axis) {
  std::vector<Mixture> mixtures;
  std::optional<ClusterSummarizer> summarizer;
  for (Index cluster = 0; cluster < base.cohort.cluster_count(); ++cluster) {
    if (!base.cohort.is_studied(cluster)) continue;
    std::vector<Part> parts = split_mixture(base.controls, cluster, base.hosts.dispersion);
    if (parts.empty()) continue;
    if (!summarizer) summarizer.emplace(base.controls, options, axis);
    mixtures.push_back({summarizer->of(cluster), std::move(parts)});
  }
  return mixtures;
}

std::optional<Period> busy_period(const ClusterStudy& entry) {
  if (!entry.onset && !entry.end) return std::nullopt;
  return Period{entry.onset ? entry.onset->time : no_time,
                entry.end ? entry.end->time : std::numeric_limits<Time>::max()};
}

void study_clusters(Groundwork& base, const StudyOptions& options, Study& result) {
  const Cohort& cohort = base.cohort;
  {
    ClusterSummarizer summarizer(base.controls, options, result.axis);
    for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster)
      result.clusters.push_back(summarizer.of(cluster));
  }
  const CauseFinder finder(base.controls, base.hosts);
  std::vector<Causes> causes(cohort.cluster_count());
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (!cohort.is_studied(cluster)) continue;
    ClusterStudy& entry = result.clusters[cluster];
    causes[cluster] = finder.causes_of(cluster, busy_period(entry));
    entry.findings = std::move(causes[cluster].findings);
    entry.repeat_hosts = std::move(causes[cluster].repeat_hosts);
    place_in_builds(cohort, cluster, entry);
    if (entry.timeline) entry.timeline->builds = rates_by_build(Baseline(base.controls, cluster), entry.findings);
  }
  result.overall = study_all_crashes(base.controls, finder, result.clusters);
  std::vector<MachineStory> machines =
      judge_machines(cohort, causes, base.hosts.with_rare_crashes, options.look_up_faults);
  judge_clusters(base.controls, machines, result.clusters);
  for (MachineStory& story : machines) result.suspect_hosts.push_back(std::move(story.suspect));
}

/// A fix that was never seen has the outcome `too-early`, so without a warning a mistyped name would go unnoticed.
std::map<std::string, std::string> unseen_fix_warnings(const Cohort& cohort, const StudyOptions& options) {
  std::map<std::string, std::string> warnings;
  for (const auto& [cluster, fix] : options.fixes) {
    if (!fix.in || !features_with_fix(cohort, fix).empty()) continue;
    warnings[cluster] = fmt::format("{}={}, the fix of cluster {}, has not been seen in the cases or the fleet",
                                    fix.in->name, fix.in->value, cluster);
  }
  return warnings;
}

/// A key that no label has may be a module's name.
std::optional<Index> find_release(const Population& population, const Feature& release) {
  const std::optional<Index> found = find_feature(population, release);
  if (found || release.kind != Feature::Kind::label) return found;
  return find_feature(population,
                      {Feature::Kind::module_version, "module_version", release.name + "@" + release.value});
}

}  // namespace

Study study(Population population, StudyOptions options, Warnings& warnings) {
  const std::unique_ptr<Denominators> fleet = apply_setting(population, options.setting, warnings);
  if (options.setting.machine.empty()) suggest_machine_label(population, warnings);
  Study result{.fleet_hosts = fleet ? fleet->hosts : 0, .machine = options.setting.machine};
  if (options.timelines) result.axis = time_axis(population);
  std::map<std::string, std::size_t> places;
  for (const Cluster& cluster : population.clusters) {
    result.cases += cluster.count;
    places.emplace(cluster.id, places.size());
  }

  std::optional<Groundwork> base(std::in_place, population, fleet.get());
  const std::map<std::string, std::string> unseen_fixes = unseen_fix_warnings(base->cohort, options);
  if (options.timelines) list_labels(population, fleet.get(), result);
  std::vector<Mixture> mixtures = find_mixtures(*base, options, result.axis);
  if (!mixtures.empty()) {
    base.reset();
    separate_parts(population, mixtures);
    base.emplace(population, fleet.get());
  }
  study_clusters(*base, options, result);
  for (Mixture& mixture : mixtures) add_whole(std::move(mixture), result.clusters);
  for (ClusterStudy& entry : result.clusters) {
    if (const auto warning = unseen_fixes.find(entry.cluster.id); warning != unseen_fixes.end())
      entry.warnings.push_back(warnings.emplace_back(warning->second));
  }
  if (mixtures.empty()) return result;
  std::ranges::sort(result.clusters, {}, [&](const ClusterStudy& entry) {
    return std::pair(places.at(entry.parent.empty() ? entry.cluster.id : entry.parent),
                     std::string_view(entry.cluster.id));
  });
  return result;
}

std::map<std::string, FixCheck> check_fixes(Population population, StudyOptions options) {
  Warnings ignored;
  const std::unique_ptr<Denominators> fleet = apply_setting(population, options.setting, ignored);
  const Groundwork base(population, fleet.get());
  const std::optional<TimeAxis> no_axis;
  ClusterSummarizer summarizer(base.controls, options, no_axis);
  std::map<std::string, FixCheck> checks;
  for (Index cluster = 0; cluster < base.cohort.cluster_count(); ++cluster) {
    const std::string& id = population.clusters[cluster].id;
    if (options.fixes.contains(id)) checks[id] = *summarizer.of(cluster).fix;
  }
  return checks;
}

ReleaseComparison compare(Population population, Setting setting, const Releases& releases,
                          const std::set<std::string>& not_new, Warnings& warnings) {
  const std::unique_ptr<Denominators> fleet = apply_setting(population, setting, warnings);
  const auto require = [&](const Feature& release) {
    if (const std::optional<Index> found = find_release(population, release)) return *found;
    throw UnknownRelease(fmt::format(
        "{}={} is in no {}case and no row of the fleet; check its spelling. A release that never crashed is known "
        "only from --fleet or from its hosts' reports",
        release.name, release.value, setting.selection.is_everything() ? "" : "selected "));
  };
  const Index old_release = require(releases.old_release);
  const Index new_release = require(releases.new_release);
  const Cohort cohort(population, fleet.get());
  Controls controls(cohort);
  std::set<std::string> seen = clusters_seen_before(cohort, old_release, new_release);
  seen.insert(not_new.begin(), not_new.end());
  return compare_releases(controls, old_release, new_release, seen, warnings);
}

std::set<std::string> seen_before(Population population, Setting setting, const Releases& releases) {
  Warnings ignored;
  const std::unique_ptr<Denominators> fleet = apply_setting(population, setting, ignored);
  const std::optional<Index> old_release = find_release(population, releases.old_release);
  const std::optional<Index> new_release = find_release(population, releases.new_release);
  if (!old_release || !new_release) return {};
  return clusters_seen_before(Cohort(population, fleet.get()), *old_release, *new_release);
}

}  // namespace inquest
