#include "render/shared/cluster_remarks.h"

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

using enum Remark::Level;

std::string size_of(const Cluster& cluster) {
  std::string size = counted(cluster.count, "case") + " in " + counted(cluster.episodes, "episode");
  if (cluster.hosts > 0) size += " on " + counted(cluster.hosts, "host");
  if (cluster.first_seen) size += ", " + day_of(cluster.first_seen);
  if (day_of(cluster.last_seen) != day_of(cluster.first_seen)) size += " to " + day_of(cluster.last_seen);
  return size;
}

void add_findings(const ClusterStudy& entry, std::vector<Remark>& remarks) {
  for (const Finding& finding : entry.findings) {
    remarks.push_back({finding_sentence(entry.cluster, finding), point, true});
    if (!finding.ties.empty()) {
      remarks.push_back({fmt::format("{} statistically indistinguishable from {}.",
                                     finding.together_with.empty() ? "This is" : "The first of the two is",
                                     features_in_words(finding.ties)),
                         detail});
    }
    if (!finding.partner_ties.empty()) {
      remarks.push_back({fmt::format("The second of the two is statistically indistinguishable from {}.",
                                     features_in_words(finding.partner_ties)),
                         detail});
    }
    if (!finding.explains.empty())
      remarks.push_back(
          {"This explains the apparent correlation with " + features_in_words(finding.explains) + ".", detail});
  }
}

void add_details(const ClusterStudy& entry, std::vector<Remark>& remarks) {
  constexpr std::size_t max_loops_listed = 3;
  if (entry.onset) remarks.push_back({onset_sentence(*entry.onset), point});
  if (entry.end) remarks.push_back({end_sentence(*entry.end), point});
  if (entry.rhythm) remarks.push_back({rhythm_sentence(*entry.rhythm), point});
  if (entry.fix) remarks.push_back({fix_sentence(*entry.fix), point, true});
  if (!entry.repeat_hosts.empty()) remarks.push_back({repeats_sentence(entry.repeat_hosts)});
  const std::vector<CrashLoop>& loops = entry.cluster.loops;
  for (std::size_t i = 0; i < std::min(loops.size(), max_loops_listed); ++i) {
    remarks.push_back({fmt::format("A crash loop of {} on {}, from {}, counts as one episode.",
                                   counted(loops[i].cases, "case"), loops[i].host, format_time(loops[i].from))});
  }
  if (const std::size_t all = loops.size() + entry.cluster.loops_left_out; all > max_loops_listed)
    remarks.push_back({fmt::format("Not listed: {}.", counted(all - max_loops_listed, "shorter crash loop"))});
  std::vector<Feature> traits;
  traits.reserve(entry.traits.size());
  for (const Trait& trait : entry.traits)
    traits.push_back({trait.feature.kind, trait.feature.name, short_name(trait.feature.value)});
  if (!traits.empty())
    remarks.push_back({.text = features_in_words(traits, 4) + ".", .label = "Distinguishing traits: "});
  if (!entry.shared.empty())
    remarks.push_back({.text = features_in_words(entry.shared, 12) + ".", .label = "All its cases share: "});
}

}  // namespace

std::vector<Remark> remarks_on(const ClusterStudy& entry) {
  const Cluster& cluster = entry.cluster;
  std::vector<Remark> remarks = {{size_of(cluster) + "."}};
  if (!entry.parent.empty()) remarks.push_back({with_short_names(part_sentence(entry))});
  if (!cluster.message.empty()) remarks.push_back({.text = cluster.message, .label = "Message: "});
  if (cluster.damaged_stacks > 0 || (cluster.cases_from_logs > 0 && cluster.cases_from_logs < cluster.count))
    remarks.push_back({logs_sentence(cluster)});
  if (!cluster.origin.empty()) remarks.push_back({.text = short_name(cluster.origin) + ".", .label = "Origin: "});
  if (!cluster.same_origin_as.empty()) {
    remarks.push_back({fmt::format("It is probably one bug with {}: the bad value has the same origin.",
                                   list_in_words(cluster.same_origin_as)),
                       fact, true});
  }
  if (entry.parts.empty()) add_findings(entry, remarks);
  add_details(entry, remarks);
  remarks.push_back({with_short_names(trim(entry.why_no_finding + " " + entry.reason))});
  return remarks;
}

}  // namespace inquest
