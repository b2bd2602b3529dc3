#include "render/shared/report.h"

#include "base/text.h"
#include "render/shared/study_words.h"

namespace inquest {

std::string selection_sentence(const Report& report) {
  const Selection& selection = report.selection;
  const Study& study = *report.page.whole.study;
  const bool is_one = study.is_of_one_cluster && !study.clusters.empty();
  std::vector<std::string> parts;
  if (is_one && report.where.empty()) parts.push_back("of cluster " + study.clusters.front().cluster.id);
  if (selection.since) parts.push_back("from " + format_time(*selection.since));
  if (selection.until) parts.push_back("before " + format_time(*selection.until));
  for (const auto& [key, values] : selection.values_by_key())
    parts.push_back(fmt::format("with {} {}", key, join(values, " or ")));
  if (!report.where.empty()) parts.push_back("where " + report.where);
  if (parts.empty()) return {};
  return fmt::format("This is a selection: only the cases {}{}.", join(parts, ", "),
                     is_one ? fmt::format(", of {} that were studied", counted(study.cases, "case")) : "");
}

std::string summary_sentence(const Study& study) {
  const std::vector<const ClusterStudy*> outermost = outermost_clusters(study);
  std::uint64_t cases = 0;
  std::optional<Time> first, last;
  for (const ClusterStudy* entry : outermost) {
    const Cluster& cluster = entry->cluster;
    cases += cluster.count;
    if (cluster.first_seen && (!first || cluster.first_seen < first)) first = cluster.first_seen;
    last = std::max(last, cluster.last_seen);
  }
  const auto minute = [](Time time) { return format_time(time).substr(0, 16).replace(10, 1, " "); };
  return fmt::format(
      "{} in {}{}.{}", counted(cases, "case"), counted(outermost.size(), "cluster"),
      first && last ? fmt::format(", from {} to {} UTC", minute(*first), minute(*last)) : "",
      study.fleet_hosts > 0 ? fmt::format(" Compared with a fleet of {}.", counted(study.fleet_hosts, "host")) : "");
}

}  // namespace inquest
