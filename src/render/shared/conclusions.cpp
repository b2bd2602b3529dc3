#include "render/shared/conclusions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/short_name.h"
#include "base/text.h"
#include "model/triage.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

/// With a heading and two remarks, this fills 24 lines of 100 columns.
constexpr std::size_t max_lines = 18, columns = 96, max_conclusions = 8;
constexpr std::size_t max_conclusions_on_a_page = 50;

constexpr std::string_view no_cases = "There are no cases.";
constexpr std::string_view no_clusters = "No cluster matches the selection.";
/// A study may list only some of its clusters, so this makes no claim about the others.
constexpr std::string_view no_findings =
    "No cluster listed here is correlated with a host, a label, a module or a time.";

using Ids = std::set<std::string_view>;

bool is_of_module(const Feature& feature, const std::string& module) {
  return feature.is_code() && !module.empty() && (feature.value == module || feature.value.starts_with(module + "@"));
}

/// Lists the ties of the same kind as alternatives, unless the dumps' evidence points to the reported feature.
std::string tied_alternatives(const Cluster& cluster, const Finding& finding) {
  constexpr std::size_t max_listed = 3;
  std::string text;
  std::size_t count = 0;
  if (is_of_module(finding.feature, cluster.suspect_module) || !finding.together_with.empty()) return text;
  for (const Feature& tie : finding.ties) {
    if (tie.kind == finding.feature.kind && ++count <= max_listed) text += " or " + feature_in_words(tie);
  }
  return count > max_listed ? text + " or " + counted(count - max_listed, "other") : text;
}

std::vector<std::string> timing_of(const ClusterStudy& entry) {
  std::vector<std::string> clauses;
  if (entry.onset)
    clauses.push_back((entry.onset->observed == 0 ? "began on " : "surged on ") +
                      format_time(entry.onset->time).substr(0, 10));
  if (entry.end)
    clauses.push_back((entry.end->observed == 0 ? "ended on " : "declined on ") +
                      format_time(entry.end->time).substr(0, 10));
  if (entry.rhythm) clauses.push_back("recurs " + rhythm_in_words(*entry.rhythm));
  return clauses;
}

std::string headline(const ClusterStudy& entry) {
  const Cluster& cluster = entry.cluster;
  std::string text = (entry.parent.empty() ? "" : "One part of ") + cluster_title(cluster);
  std::vector<std::string> clauses = timing_of(entry);
  const bool is_dated_by_builds =
      !entry.findings.empty() && entry.findings[0].builds && entry.findings[0].builds->is_rolling;
  if (entry.findings.empty() || !entry.parts.empty()) {
    if (!cluster.suspect_module.empty())
      clauses.insert(clauses.begin(), "comes from " + cluster.suspect_module + ", according to its dumps");
    text += clauses.empty() ? ":" : " " + list_in_words(clauses) + ".";
  } else {
    text += " " + effect_in_words(entry.findings[0], tied_alternatives(cluster, entry.findings[0])) + ".";
    std::vector<std::string> others;
    for (const Finding& finding : std::span(entry.findings).subspan(1))
      others.push_back(fmt::format("{} ({} times)", circumstance(finding), ratio_in_words(finding.rate_ratio)));
    if (!others.empty()) text += " Its rate is also raised " + list_in_words(others, 3) + ".";
    if (!cluster.suspect_module.empty())
      text += fmt::format(
          " The evidence in its dumps points to {0}; try a build with another version of {0}, or without it.",
          cluster.suspect_module);
    if (!clauses.empty() && !is_dated_by_builds) text += " It " + list_in_words(clauses) + ".";
  }
  if (entry.onset && !is_dated_by_builds) text += what_changed(*entry.onset);
  if (entry.fix) text += " " + fix_sentence(*entry.fix);
  return text;
}

/// Whether a suspect host's conclusion, or those of the cluster's parts, already say it all.
bool is_told_elsewhere(const ClusterStudy& entry, const Ids& in_a_story) {
  if (entry.fix) return false;
  if (!entry.parts.empty()) return true;
  const bool is_of_hosts = entry.findings.empty()
                               ? in_a_story.contains(entry.cluster.id) && entry.verdict == Verdict::hardware_suspected
                               : std::ranges::all_of(entry.findings, &Finding::is_host);
  return is_of_hosts && (entry.findings.empty() || timing_of(entry).empty());
}

/// One remark for all clusters, however many hosts repeat.
std::optional<Conclusion> repeats_remark(const Study& study, const Ids& set_aside) {
  std::set<std::string_view> hosts;
  std::set<const ClusterStudy*> clusters;
  std::vector<const RepeatHost*> repeating;
  for (const ClusterStudy& entry : study.clusters) {
    if (set_aside.contains(entry.cluster.id)) continue;
    for (const RepeatHost& host : entry.repeat_hosts) {
      if (std::ranges::count(study.suspect_hosts, host.host, &SuspectHost::host) > 0) continue;
      clusters.insert(&entry);
      if (hosts.insert(host.host).second) repeating.push_back(&host);
    }
  }
  if (repeating.empty()) return std::nullopt;
  std::ranges::stable_sort(repeating, std::greater(), [](const RepeatHost* host) { return host->rate_ratio; });
  constexpr std::size_t max_listed = 2;
  std::vector<std::string> each(repeating.size());
  for (std::size_t i = 0; i < std::min(repeating.size(), max_listed + 1); ++i)
    each[i] = repeat_host_in_words(*repeating[i]);
  const Cluster& first = (*clusters.begin())->cluster;
  return Conclusion{.cluster = clusters.size() == 1 ? first.id : "",
                    .sentence = fmt::format("{} coming back on the same {}: {}.",
                                            clusters.size() == 1 ? cluster_title(first) + " keeps"
                                                                 : counted(clusters.size(), "cluster") + " keep",
                                            repeating.size() == 1 ? "host" : "hosts", list_in_words(each, max_listed))};
}

/// A cluster that was asked for by name keeps its conclusion.
Ids clusters_set_aside(const Study& study, const ClusterHistories& histories) {
  Ids ids;
  for (const ClusterStudy& entry : study.clusters) {
    if (study.is_of_one_cluster || !entry.parent.empty() || !is_set_aside(entry, histories)) continue;
    ids.insert(entry.cluster.id);
    ids.insert(entry.parts.begin(), entry.parts.end());
  }
  return ids;
}

Conclusion host_conclusion(const SuspectHost& suspect) {
  const bool hardware = suspect.verdict == Verdict::hardware_suspected;
  return {
      suspect.clusters.size() == 1 ? suspect.clusters.front() : "", suspect.host,
      fmt::format("{} {}. {}", suspect.host, hardware ? "may have faulty hardware" : "has more crashes than expected",
                  with_short_names(suspect.reason)),
      suspect.episodes};
}

std::size_t count_that_fit(const std::vector<Conclusion>& list, Room room) {
  if (room == Room::page) return std::min(list.size(), max_conclusions_on_a_page);
  std::size_t kept = 0;
  for (std::size_t lines = 0; kept < std::min(list.size(), max_conclusions); ++kept) {
    lines += list[kept].sentence.size() / columns + 1;
    if (lines > max_lines && kept > 0) break;
  }
  return kept;
}

}  // namespace

std::vector<const ClusterStudy*> outermost_clusters(const Study& study) {
  std::vector<const ClusterStudy*> outermost;
  for (const ClusterStudy& entry : study.clusters) {
    if (entry.parent.empty() || study.clusters.size() == 1) outermost.push_back(&entry);
  }
  return outermost;
}

std::uint64_t episodes_at_stake(const ClusterStudy& entry) {
  std::uint64_t episodes = 0;
  for (const Finding& finding : entry.findings)
    episodes = std::max({episodes, finding.excess_episodes, std::uint64_t{1}});
  // A crash that is back puts all of its episodes at stake, and a fix that has held puts none.
  if (entry.fix) return entry.fix->observed > 0 ? entry.cluster.episodes : 1;
  if (episodes > 0) return episodes;
  if (entry.rhythm) return entry.rhythm->episodes;
  if (entry.onset || entry.end)
    return entry.cluster.episodes - (entry.onset ? entry.onset->observed : 0) - (entry.end ? entry.end->observed : 0);
  return entry.cluster.suspect_module.empty() ? 0 : entry.cluster.episodes;
}

std::vector<Conclusion> conclusions(const Study& study, const ClusterHistories& histories, Room room) {
  const Ids set_aside = clusters_set_aside(study, histories);
  const auto is_aside = [&](const std::string& id) { return set_aside.contains(id); };
  std::vector<Conclusion> list;
  std::size_t triaged = 0;
  Ids in_a_story;
  for (const SuspectHost& suspect : study.suspect_hosts) {
    in_a_story.insert(suspect.clusters.begin(), suspect.clusters.end());
    if (!suspect.clusters.empty() && std::ranges::all_of(suspect.clusters, is_aside)) {
      ++triaged;
    } else {
      list.push_back(host_conclusion(suspect));
    }
  }
  if (study.overall)
    list.push_back(
        {.sentence = overall_sentence(*study.overall), .episodes_at_stake = study.overall->finding.excess_episodes});
  for (const ClusterStudy& entry : study.clusters) {
    const std::uint64_t episodes = episodes_at_stake(entry);
    if (episodes == 0 || is_told_elsewhere(entry, in_a_story)) continue;
    const bool is_back = is_back_again(entry, histories);
    if (is_aside(entry.cluster.id)) {
      ++triaged;
    } else {
      list.push_back({entry.cluster.id, "", (is_back ? "Back again: " : "") + headline(entry), episodes, is_back});
    }
  }
  std::ranges::stable_sort(list, std::greater(),
                           [](const Conclusion& one) { return std::pair(one.is_back_again, one.episodes_at_stake); });

  const std::size_t left_out = list.size() - count_that_fit(list, room);
  list.resize(list.size() - left_out);
  if (std::optional<Conclusion> remark = repeats_remark(study, set_aside)) list.push_back(std::move(*remark));
  if (left_out > 0) {
    list.push_back({.sentence = fmt::format("{} fewer episodes at stake; see the clusters and the suspect hosts.",
                                            counted(left_out, "more conclusion has", "more conclusions have"))});
  }
  if (triaged > 0) {
    list.push_back({.sentence = fmt::format("{} left out for clusters that are ignored or fixed.",
                                            counted(triaged, "conclusion is", "conclusions are"))});
  }
  if (list.empty())
    list.push_back({.sentence = std::string(study.cases == 0         ? no_cases
                                            : study.clusters.empty() ? no_clusters
                                                                     : no_findings)});
  return list;
}

bool is_nothing_found(const std::vector<Conclusion>& list) {
  return std::ranges::count(std::array{no_cases, no_clusters, no_findings}, list.front().sentence) > 0;
}

}  // namespace inquest
