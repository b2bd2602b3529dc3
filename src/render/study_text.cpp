#include <algorithm>

#include "base/text.h"
#include "render/study_report.h"
#include "render/study_sentences.h"

namespace inquest {
namespace {

std::string day_of(std::optional<Time> time) {
  return time ? format_time(*time).substr(0, 10) : "";
}

std::string size_of(const Cluster& cluster) {
  std::string size = counted(cluster.count, "case") + " in " + counted(cluster.episodes, "episode");
  if (cluster.hosts > 0) size += " on " + counted(cluster.hosts, "host");
  if (cluster.first_seen) size += ", " + day_of(cluster.first_seen);
  if (day_of(cluster.last_seen) != day_of(cluster.first_seen)) size += " to " + day_of(cluster.last_seen);
  return size;
}

void write_entry(Page& page, const ClusterStudy& entry, const std::string& store_flag) {
  constexpr std::size_t loops_listed = 3;
  const Cluster& cluster = entry.cluster;
  page.line().add(cluster_title(cluster), Style::strong).add(": ");
  page.add(verdict_name(entry.verdict), entry.findings.empty() ? Style::plain : Style::alarm)
      .line("  [" + cluster.id + "]", Style::faint);
  page.paragraph("  ", size_of(cluster) + ".");
  if (!cluster.message.empty()) page.paragraph("  Message: ", cluster.message);
  for (const Finding& finding : entry.findings) {
    page.paragraph("  * ", finding_sentence(cluster, finding), Style::strong);
    if (!finding.ties.empty())
      page.paragraph("    ", "The counts cannot tell it from " + features_in_words(finding.ties) + ".");
    if (!finding.explains.empty())
      page.paragraph("    ", "It accounts for the seeming link with " + features_in_words(finding.explains) + ".");
  }
  for (std::size_t i = 0; i < std::min(cluster.loops.size(), loops_listed); ++i) {
    const CrashLoop& loop = cluster.loops[i];
    page.paragraph("  ", fmt::format("A crash loop of {} on {}, from {}, counts as one episode.",
                                     counted(loop.cases, "case"), loop.host, format_time(loop.from)));
  }
  page.paragraph("  ", std::string(trim(entry.why_no_finding + " " + entry.reason)));
  page.add("  Example: ").line(fmt::format("inquest show {}{}", cluster.example.id, store_flag), Style::name);
}

}  // namespace

void write_clusters(Page& page, const std::vector<Cluster>& clusters) {
  if (clusters.empty()) {
    page.line("The store holds no cases.");
    return;
  }
  std::vector<Page::Row> rows;
  rows.reserve(clusters.size());
  for (const Cluster& c : clusters) {
    rows.push_back({c.id, with_commas(c.count), with_commas(c.episodes), with_commas(c.hosts), day_of(c.last_seen),
                    c.mechanism, c.site + (c.message.empty() ? "" : "  (" + c.message + ")")});
  }
  page.table({"cluster", "cases", "episodes", "hosts", "last seen", "mechanism", "site"}, rows, "lrrr");
  for (const Cluster& cluster : clusters) {
    if (!cluster.cases) continue;
    page.heading(cluster.id + "  " + cluster_title(cluster));
    for (const CaseReference& member : *cluster.cases) page.line("  " + member.id + "  " + member.path);
  }
}

void write_study(Page& page, const Study& study, const std::string& store_flag) {
  std::vector<const ClusterStudy*> ordered;
  std::uint64_t cases = 0;
  for (const ClusterStudy& entry : study.clusters) {
    ordered.push_back(&entry);
    cases += entry.cluster.count;
  }
  const auto explained = static_cast<std::size_t>(
      std::stable_partition(ordered.begin(), ordered.end(),
                            [](const ClusterStudy* entry) { return !entry->findings.empty(); }) -
      ordered.begin());
  page.line(fmt::format("{} in {}; {} a finding.", counted(cases, "case"), counted(ordered.size(), "cluster"),
                        explained == 0 ? "none has" : counted(explained, "has", "have")),
            Style::strong);
  for (const ClusterStudy* entry : ordered) write_entry(page, *entry, store_flag);
  if (!study.suspect_hosts.empty()) page.heading("Suspect hosts");
  for (const SuspectHost& suspect : study.suspect_hosts) {
    page.paragraph("  ", fmt::format("{}: {}. {}", suspect.host, verdict_name(suspect.verdict), suspect.reason));
  }
}

}  // namespace inquest
