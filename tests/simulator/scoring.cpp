#include "scoring.h"

#include <algorithm>
#include <cmath>

#include "model/case.h"
#include "study/counts/feature_counts.h"
#include "study/counts/statistics.h"
#include "study/study.h"

namespace inquest::simulator {
namespace {

std::string cluster_of(const Bug& bug) {
  return cluster_id(bug.mechanism, is_local(bug.mechanism) ? bug.site : "");
}

std::vector<const Bug*> bugs_in(const World& world, const std::string& id) {
  std::vector<const Bug*> bugs;
  for (const Bug& bug : world.bugs) {
    if (id.starts_with(cluster_of(bug))) bugs.push_back(&bug);
  }
  return bugs;
}

bool names(const Finding& finding, const Feature& feature) {
  return finding.feature == feature || std::ranges::count(finding.ties, feature) +
                                               std::ranges::count(finding.together_with, feature) +
                                               std::ranges::count(finding.partner_ties, feature) >
                                           0;
}

/// Whether the finding names the whole cause, and is a pair only if the cause is one.
bool is_right(const Finding& finding, const Bug& bug) {
  return bug.cause.size() == 1 + finding.together_with.size() &&
         std::ranges::all_of(bug.cause, [&](const Feature& feature) { return names(finding, feature); });
}

/// Half of a true pair is incomplete, but not false.
bool is_true(const Finding& finding, const Bug& bug) {
  const auto named =
      std::ranges::count_if(bug.effects, [&](const Effect& effect) { return names(finding, effect.feature); });
  if (!bug.effects.empty()) return named > std::ssize(finding.together_with);
  return is_right(finding, bug) || (bug.cause.size() == 2 && finding.together_with.empty() &&
                                    (names(finding, bug.cause[0]) || names(finding, bug.cause[1])));
}

bool passes(const Crash& crash, const TraitTest& test) {
  const Look& look = crash.look;
  const std::string value = test.trait.name == "frame"     ? "caller" + std::to_string(look.caller)
                            : test.trait.name == "handler" ? (look.has_handler ? "same-stack" : "none")
                                                           : std::to_string(look.stack_alignment);
  return (value == test.trait.value) == test.present;
}

/// Whether the parts are as many as the bugs, and each has 95% of its episodes from one.
bool splits_purely(const World& world, const Study& study, const ClusterStudy& whole, std::size_t bugs) {
  return whole.parts.size() == bugs && std::ranges::all_of(study.clusters, [&](const ClusterStudy& part) {
           if (part.parent != whole.cluster.id) return true;
           std::map<Index, std::size_t> by_bug;
           std::size_t total = 0;
           for (const Crash& crash : world.crashes) {
             if (!crash.begins_episode || world.bugs[crash.bug].site != whole.cluster.site ||
                 !std::ranges::all_of(part.defined_by, [&](const TraitTest& test) { return passes(crash, test); }))
               continue;
             ++by_bug[crash.bug];
             total += 1;
           }
           return std::ranges::any_of(by_bug, [&](const auto& entry) { return entry.second * 100 >= total * 95; });
         });
}

void score_first_finding(const ClusterStudy& entry, const Bug& bug, Scores& scores) {
  if (bug.cause.empty()) return;
  const Finding first = entry.findings.empty() ? Finding() : entry.findings.front();
  scores["cause_first"].add(
      std::ranges::all_of(bug.cause, [&](const Feature& feature) { return names(first, feature); }));
  if (bug.cause.size() == 2) scores["given_as_a_pair"].add(is_right(first, bug));
}

void score_effects(const ClusterStudy& entry, const Bug& bug, Scores& scores) {
  if (bug.effects.empty()) return;
  bool has_all = true;
  for (const Effect& effect : bug.effects) {
    const auto found = std::ranges::find_if(entry.findings, [&](const Finding& finding) {
      return finding.together_with.empty() && names(finding, effect.feature);
    });
    has_all = has_all && found != entry.findings.end();
    if (found == entry.findings.end()) continue;
    scores["interval_holds_ratio"].add(found->rate_ratio_interval.low <= effect.ratio &&
                                       effect.ratio <= found->rate_ratio_interval.high);
  }
  scores["every_cause_found"].add(has_all);
}

void score_times(const ClusterStudy& entry, const Bug& bug, Scores& scores) {
  const auto near = [](const std::optional<Change>& change, Time truth) {
    return change && std::abs(change->time - truth) <= day;
  };
  if (bug.onset) scores["onset_within_a_day"].add(near(entry.onset, *bug.onset));
  if (bug.end) scores["end_within_a_day"].add(near(entry.end, *bug.end));
  if (bug.is_daily)
    scores["rhythm_found"].add(entry.rhythm && entry.rhythm->period == day && entry.rhythm->start == 8 * hour);
  if (bug.site == "planted_build")
    scores["change_names_build"].add(entry.onset && std::ranges::count(entry.onset->arrived, bug.cause.front()) > 0);
  if (bug.onset || bug.end || bug.is_daily || !bug.cause.empty() || !bug.effects.empty()) return;
  scores["steady_given_onset"].add(entry.onset.has_value());
  scores["steady_given_end"].add(entry.end.has_value());
  scores["steady_given_rhythm"].add(entry.rhythm.has_value());
}

}  // namespace

void score_study(const World& world, const Population& population, bool with_fleet, Scores& scores) {
  Warnings warnings;
  const Study result =
      study(population, {.setting = {.fleet = with_fleet ? std::optional(fleet_of(world)) : std::nullopt}}, warnings);
  bool has_false = result.overall.has_value();
  for (const ClusterStudy& entry : result.clusters) {
    if (!entry.parent.empty()) continue;
    const std::vector<const Bug*> bugs = bugs_in(world, entry.cluster.id);
    for (const Finding& finding : entry.findings)
      has_false = has_false || std::ranges::none_of(bugs, [&](const Bug* bug) { return is_true(finding, *bug); });
    if (bugs.size() > 1) {
      scores["mixture_split_purely"].add(splits_purely(world, result, entry, bugs.size()));
    } else if (entry.cluster.episodes >= 3) {
      scores["pure_cluster_split"].add(!entry.parts.empty());
      score_times(entry, *bugs[0], scores);
      score_first_finding(entry, *bugs[0], scores);
      score_effects(entry, *bugs[0], scores);
    }
  }
  bool names_bad_host = false;
  bool blames_hardware = std::ranges::count(result.clusters, Verdict::hardware_suspected, &ClusterStudy::verdict) > 0;
  for (const SuspectHost& suspect : result.suspect_hosts) {
    (suspect.host == world.bad_host ? names_bad_host : has_false) = true;
    blames_hardware = blames_hardware || suspect.verdict == Verdict::hardware_suspected;
  }
  scores["false_finding"].add(has_false);
  if (world.bad_host.empty()) return;
  scores["host_named"].add(names_bad_host);
  scores["hardware_suspected"].add(blames_hardware);
  const std::string& region = std::ranges::find(world.hosts, world.bad_host, &Host::name)->labels.at("region");
  scores["its_region_blamed"].add(std::ranges::any_of(result.clusters, [&](const ClusterStudy& entry) {
    return entry.cluster.site == world.bugs.front().site && std::ranges::any_of(entry.findings, [&](const Finding& f) {
             return names(f, {Feature::Kind::label, "region", region});
           });
  }));
}

void score_plain_test(const World& world, const Population& population, Scores& scores) {
  struct Test {
    double p = 1;
    double fit = 0;
    Index cluster = 0;
    Feature feature;
  };
  Tallier tallier(population);
  const auto count = [&](const Cells& cells) {
    std::map<Feature, double> counts;
    for (const auto& entry : tallier.exposures(cells, [](const Cell& cell) { return cell.cases; }).features)
      counts[population.features[entry.feature]] = entry.weight;
    for (const Cell* cell : cells) counts[{Feature::Kind::label, "host", population.hosts[cell->host]}] += cell->cases;
    return counts;
  };
  const Cells all = pointers_to(population.cells);
  const std::map<Feature, double> everywhere = count(all);
  std::vector<Test> tests;
  for (Index cluster = 0; cluster < population.clusters.size(); ++cluster) {
    const auto ours = static_cast<double>(population.clusters[cluster].count);
    const double theirs = static_cast<double>(world.crashes.size()) - ours;
    for (const auto& [feature, with] : count(select(all, [&](const Cell& cell) { return cell.cluster == cluster; }))) {
      const TwoByTwo table{with, ours - with, everywhere.at(feature) - with, theirs - everywhere.at(feature) + with};
      if (table.odds_ratio() > 1) tests.push_back({table.fisher_p(), table.log_likelihood_ratio(), cluster, feature});
    }
  }
  std::ranges::sort(tests, {}, [](const Test& test) { return std::pair(test.p, -test.fit); });
  const auto possible = static_cast<double>(everywhere.size() * population.clusters.size());
  while (!tests.empty() && tests.back().p > 0.05 * static_cast<double>(tests.size()) / possible) tests.pop_back();

  bool has_false = false;
  for (Index cluster = 0; cluster < population.clusters.size(); ++cluster) {
    const std::vector<const Bug*> bugs = bugs_in(world, population.clusters[cluster].id);
    const auto first = std::ranges::find(tests, cluster, &Test::cluster);
    const std::vector<Feature>& cause = bugs[0]->cause;
    // The plain test is scored leniently: only a finding on a cluster with no cause counts as false.
    has_false = has_false || (bugs.size() == 1 && cause.empty() && bugs[0]->effects.empty() && first != tests.end());
    if (bugs.size() > 1 || cause.empty() || population.clusters[cluster].episodes < 3) continue;
    scores["cause_first"].add(cause.size() == 1 && std::ranges::any_of(tests, [&](const Test& test) {
                                return test.cluster == cluster && test.feature == cause[0] &&
                                       test.fit >= first->fit - 2;
                              }));
  }
  scores["false_finding"].add(has_false);
}

}  // namespace inquest::simulator
