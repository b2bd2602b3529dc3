#include "render/json/study_page_json.h"

#include <algorithm>
#include <unordered_map>
#include "model/triage.h"
#include "render/json/annotated_study_json.h"
#include "render/json/finding_json.h"
#include "render/json/study_json.h"
#include "render/shared/report.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

void write_name(JsonWriter& json, const Cluster& cluster) {
  json.key("id").text(cluster.id);
  json.key("mechanism").text(cluster.mechanism);
  json.key("site").text(cluster.site);
}

/// The clusters that they name may not be on the page, so each conclusion has what it takes to draw it.
void write_conclusions(JsonWriter& json, const AnnotatedStudy& whole) {
  constexpr std::size_t max_clusters = 30;
  const Study& study = *whole.study;
  std::unordered_map<std::string_view, const ClusterStudy*> by_id(study.clusters.size());
  for (const ClusterStudy& entry : study.clusters) by_id[entry.cluster.id] = &entry;
  json.objects(conclusions(study, whole.histories, Room::page), [&](const Conclusion& conclusion) {
    write_conclusion(json, conclusion);
    const ClusterStudy* entry = by_id[conclusion.cluster];
    const auto suspect = std::ranges::find(study.suspect_hosts, conclusion.host, &SuspectHost::host);
    const bool is_of_host = suspect != study.suspect_hosts.end();
    std::vector<Feature> causes;
    std::vector<const ClusterStudy*> clusters;
    if (is_of_host && entry == nullptr) {
      for (const std::string& id : suspect->clusters) {
        if (by_id[id] != nullptr && clusters.size() < max_clusters) clusters.push_back(by_id[id]);
      }
    } else if (!is_of_host && entry != nullptr) {
      for (const Finding& finding : entry->findings) {
        causes.push_back(finding.feature);
        causes.insert(causes.end(), finding.together_with.begin(), finding.together_with.end());
      }
    }
    json.key("verdict").string(verdict_name(is_of_host         ? suspect->verdict
                                            : entry != nullptr ? entry->verdict
                                                               : Verdict::undetermined));
    write_features(json.key("causes"), causes);
    json.key("clusters").objects(clusters, [&](const ClusterStudy* one) { write_name(json, one->cluster); });
  });
}

/// The busiest clusters have a series each, and the last series sums the rest.
void write_curve(JsonWriter& json, const Study& study) {
  constexpr std::size_t max_series = 7;
  std::vector<const ClusterStudy*> entries = outermost_clusters(study);
  std::erase_if(entries, [](const ClusterStudy* entry) { return !entry->timeline; });
  std::ranges::stable_sort(entries, std::greater(), [](const ClusterStudy* entry) { return entry->cluster.episodes; });
  std::vector<std::pair<Cluster, std::vector<std::uint64_t>>> series;
  for (const ClusterStudy* entry : entries) {
    const std::vector<std::uint64_t>& episodes = entry->timeline->episodes;
    if (series.size() <= max_series) {
      series.emplace_back(series.size() < max_series ? entry->cluster : Cluster(), episodes);
    } else {
      std::ranges::transform(series.back().second, episodes, series.back().second.begin(), std::plus());
    }
  }
  json.objects(series, [&](const auto& one) {
    write_name(json, one.first);
    json.key("episodes").array(one.second, [&](std::uint64_t count) { json.integer(count); });
  });
}

/// The findings of open clusters that have the most episodes at stake.
void write_ratios(JsonWriter& json, const AnnotatedStudy& whole) {
  constexpr std::size_t max_ratios = 50;
  const Study& study = *whole.study;
  std::vector<std::pair<const Cluster*, const Finding*>> ratios;
  bool is_aside = false;
  for (const ClusterStudy& entry : study.clusters) {
    if (entry.parent.empty()) is_aside = !study.is_of_one_cluster && is_set_aside(entry, whole.histories);
    if (is_aside || !entry.parts.empty()) continue;
    for (const Finding& finding : entry.findings) ratios.emplace_back(&entry.cluster, &finding);
  }
  std::ranges::stable_sort(ratios, std::greater(), [](const auto& ratio) { return ratio.second->excess_episodes; });
  json.key("ratio_count").integer(ratios.size());
  ratios.resize(std::min(ratios.size(), max_ratios));
  json.key("ratios").objects(ratios, [&](const auto& ratio) {
    json.key("cluster").object([&] { write_name(json, *ratio.first); });
    write_finding(json, *ratio.second);
  });
}

}  // namespace

void write_study_page(JsonWriter& json, const StudyPage& page, const std::function<bool(const Cluster&)>& has_host_map,
                      std::size_t max_notes) {
  const Study& study = *page.whole.study;
  write_conclusions(json.key("conclusions"), page.whole);
  write_study_body(json, *page.listed.study, has_host_map);
  write_annotations(json, page.listed, max_notes);
  json.key("total").integer(page.total);
  json.key("offset").integer(page.offset);
  json.key("overview").object([&] {
    json.key("summary").string(summary_sentence(study));
    json.key("cluster_count").integer(outermost_clusters(study).size());
    json.key("suspect_host_count").integer(study.suspect_hosts.size());
    write_curve(json.key("curve"), study);
    write_ratios(json, page.whole);
  });
}

}  // namespace inquest
