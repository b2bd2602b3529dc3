#include "render/shared/study_page.h"

#include <algorithm>
#include <set>
#include "base/text.h"
#include "base/unicode.h"
#include "model/triage.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

constexpr std::size_t max_loops = 20, max_programs = 20, max_suspects = 100, max_clusters_of_a_suspect = 50;

/// A cluster, followed by its parts.
using Family = std::span<const ClusterStudy>;

std::vector<Family> families_of(const Study& study) {
  std::vector<Family> families;
  for (const ClusterStudy& entry : study.clusters) {
    if (!families.empty() && entry.parent == families.back().front().cluster.id) {
      families.back() = {families.back().data(), families.back().size() + 1};
    } else {
      families.emplace_back(&entry, 1);
    }
  }
  return families;
}

bool has_words(const ClusterStudy& entry, const ClusterHistories& histories, std::span<const std::string_view> words) {
  const Cluster& cluster = entry.cluster;
  const ClusterHistory* history = history_of(entry, histories);
  std::string text = fmt::format("{} {} {} {} {} {} {} {}", cluster.id, cluster.mechanism, cluster.site,
                                 cluster.message, join(cluster.programs, " "), verdict_name(entry.verdict),
                                 triage_status(entry, histories), history != nullptr ? history->assignee : "");
  for (const Finding& finding : entry.findings) text += " " + circumstance(finding);
  return std::ranges::all_of(words, [&](std::string_view word) { return contains_in_any_case(text, word); });
}

/// Higher comes first.
std::pair<int, std::int64_t> rank_of(Family family, PageQuery::Order order, const ClusterHistories& histories,
                                     const std::map<std::string_view, std::uint64_t>& stakes_of_hosts) {
  const Cluster& cluster = family.front().cluster;
  using enum PageQuery::Order;
  if (order == last) return {0, cluster.last_seen.value_or(-1)};
  if (order != urgency)
    return {0, order == cases ? cluster.count : order == episodes ? cluster.episodes : cluster.hosts};
  std::uint64_t stake = 0;
  for (const ClusterStudy& entry : family) {
    const auto of_host = stakes_of_hosts.find(entry.cluster.id);
    stake = std::max({stake, episodes_at_stake(entry), of_host != stakes_of_hosts.end() ? of_host->second : 0});
  }
  return {is_back_again(family.front(), histories) ? 1 : is_set_aside(family.front(), histories) ? -1 : 0, stake};
}

void sort_families(std::vector<Family>& families, const AnnotatedStudy& whole, PageQuery::Order order) {
  std::map<std::string_view, std::uint64_t> stakes_of_hosts;
  for (const SuspectHost& suspect : whole.study->suspect_hosts) {
    for (const std::string& id : suspect.clusters) stakes_of_hosts[id] += suspect.episodes / suspect.clusters.size();
  }
  std::vector<std::pair<std::pair<int, std::int64_t>, Family>> ranked;
  ranked.reserve(families.size());
  for (const Family family : families)
    ranked.emplace_back(rank_of(family, order, whole.histories, stakes_of_hosts), family);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::ranges::transform(ranked, families.begin(), [](const auto& entry) { return entry.second; });
}

template <typename Item>
std::size_t keep_first(std::vector<Item>& items, std::size_t count) {
  const std::size_t removed = saturating_sub(items.size(), count);
  items.resize(items.size() - removed);
  return removed;
}

}  // namespace

AnnotatedStudy excerpt_of(const AnnotatedStudy& whole, std::span<const ClusterStudy* const> entries, bool is_abridged) {
  const Study& all = *whole.study;
  Study some{all.cases, all.fleet_hosts, all.machine, {}, all.overall, all.suspect_hosts, all.axis};
  some.is_of_one_cluster = all.is_of_one_cluster;
  for (const ClusterStudy* entry : entries) some.clusters.push_back(*entry);
  if (is_abridged) {
    for (ClusterStudy& entry : some.clusters) {
      entry.cluster.loops_left_out = keep_first(entry.cluster.loops, max_loops);
      keep_first(entry.cluster.programs, max_programs);
    }
    keep_first(some.suspect_hosts, max_suspects);
    for (SuspectHost& suspect : some.suspect_hosts) keep_first(suspect.clusters, max_clusters_of_a_suspect);
  }
  AnnotatedStudy excerpt = whole;
  excerpt.study = std::make_shared<const Study>(std::move(some));
  std::set<std::string_view> of_clusters;
  for (const ClusterStudy& entry : all.clusters) of_clusters.insert(entry.warnings.begin(), entry.warnings.end());
  std::erase_if(excerpt.warnings, [&](const std::string& warning) { return of_clusters.contains(warning); });
  return excerpt;
}

StudyPage page_of(const AnnotatedStudy& whole, const PageQuery& query) {
  std::vector<Family> families = families_of(*whole.study);
  const std::string find = to_lower_unicode(query.find);
  const std::vector<std::string_view> words = split_words(find);
  std::erase_if(families, [&](Family family) {
    const auto is_found = [&](const ClusterStudy& entry) { return has_words(entry, whole.histories, words); };
    return (query.only_with_findings && family.front().findings.empty()) ||
           (!words.empty() && std::ranges::none_of(family, is_found));
  });
  sort_families(families, whole, query.order);
  const std::size_t offset = std::min(query.offset, families.size());
  std::vector<const ClusterStudy*> entries;
  for (const Family family : std::span(families).subspan(offset, std::min(query.limit, families.size() - offset))) {
    for (const ClusterStudy& entry : family) entries.push_back(&entry);
  }
  return {whole, excerpt_of(whole, entries, true), families.size(), offset};
}

}  // namespace inquest
