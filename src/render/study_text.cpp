#include <algorithm>

#include "base/text.h"
#include "render/study_report.h"

namespace inquest {
namespace {

/// A build id is long, and its start is enough to tell builds apart.
std::string feature_in_words(const Feature& feature) {
  if (feature.kind == Feature::Kind::label) return feature.name + " " + feature.value;
  if (feature.kind == Feature::Kind::module) return "module " + feature.value;
  const std::size_t at = feature.value.rfind('@');
  const std::string version = feature.value.substr(at + 1);
  const bool is_build_id = version.size() >= 16 && std::all_of(version.begin(), version.end(), is_hex_digit);
  return feature.value.substr(0, at) + (is_build_id ? " build " + version.substr(0, 8) : " version " + version);
}

std::string features_in_words(const std::vector<Feature>& features) {
  std::vector<std::string> words;
  std::transform(features.begin(), features.end(), std::back_inserter(words), feature_in_words);
  return list_in_words(words, 5);
}

std::string title_of(const Cluster& cluster) {
  return cluster.mechanism + (cluster.site.empty() ? "" : " in " + cluster.site);
}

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

void write_cluster_study(Page& page, const ClusterStudy& entry, const std::string& store_flag) {
  constexpr std::size_t loops_listed = 3;
  const Cluster& cluster = entry.cluster;
  page.line().add(title_of(cluster), Style::strong).add(": ");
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

std::string finding_sentence(const Cluster& cluster, const Finding& finding) {
  std::string subject = feature_in_words(finding.feature);
  if (!finding.together_with.empty()) subject += " together with " + features_in_words(finding.together_with);
  const std::string p = finding.p_adjusted < 1e-300 ? "< 1e-300" : fmt::format("= {:.1g}", finding.p_adjusted);
  return fmt::format(
      "It goes with {}: {} of its {}{}, against {} of {} of other crashes (odds ratio {}, adjusted p {}).", subject,
      with_commas(finding.episodes), counted(cluster.episodes, "episode"),
      finding.is_host() || cluster.hosts == 0 ? "" : ", on " + counted(finding.hosts, "host"),
      with_commas(finding.control_episodes), counted(finding.control_total, "episode"),
      fmt::format(fmt::runtime(finding.odds_ratio < 10 ? "{:.1f}" : "{:.0f}"), finding.odds_ratio), p);
}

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
    page.heading(cluster.id + "  " + title_of(cluster));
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
  for (const ClusterStudy* entry : ordered) write_cluster_study(page, *entry, store_flag);
  if (!study.suspect_hosts.empty()) page.heading("Suspect hosts");
  for (const SuspectHost& suspect : study.suspect_hosts) {
    page.paragraph("  ", fmt::format("{}: {}. {}", suspect.host, verdict_name(suspect.verdict), suspect.reason));
  }
}

}  // namespace inquest
