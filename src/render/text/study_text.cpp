#include <algorithm>
#include <map>
#include <set>

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/cluster_remarks.h"
#include "render/shared/conclusions.h"
#include "render/shared/study_sentences.h"
#include "render/text/shell_word.h"
#include "render/text/study_text.h"

namespace inquest {
namespace {

void write_entry(TerminalText& out, const ClusterStudy& entry, const std::string& store_flag) {
  const Cluster& cluster = entry.cluster;
  out.line().add(cluster_title(cluster), Style::strong).add(": ");
  out.add(entry.parts.empty() ? verdict_name(entry.verdict) : "a mixture",
          entry.findings.empty() ? Style::plain : Style::alarm)
      .line("  [" + cluster.id + "]", Style::faint);
  for (const Remark& remark : remarks_on(entry)) {
    const std::string lead = remark.level == Remark::Level::point    ? "  * "
                             : remark.level == Remark::Level::detail ? "    "
                                                                     : "  ";
    out.paragraph(lead + remark.label, remark.text, remark.is_important ? Style::strong : Style::plain);
  }
  if (entry.parts.empty()) out.add("  Example: ").line(command_to_show(cluster.example.id, store_flag), Style::name);
}

/// Lists the clusters with most at stake, each with its parts, and then the largest of the rest.
void write_entries(TerminalText& out, const Study& study, std::vector<const ClusterStudy*> outermost,
                   const std::string& store_flag) {
  constexpr std::size_t max_notable = 30, max_plain = 20;
  const auto stake_of = [](const ClusterStudy* entry) {
    return std::max<std::uint64_t>(episodes_at_stake(*entry), entry->parts.empty() ? 0 : 1);
  };
  std::ranges::stable_sort(outermost, std::greater(), stake_of);
  const auto notable = static_cast<std::size_t>(std::ranges::count_if(outermost, stake_of));
  const std::size_t listed = notable > max_notable ? max_notable : std::min(outermost.size(), notable + max_plain);
  for (const ClusterStudy* entry : std::span(outermost).first(listed)) {
    write_entry(out, *entry, store_flag);
    for (const std::string& id : entry->parts) {
      const auto part =
          std::ranges::find(study.clusters, id, [](const ClusterStudy& e) -> auto& { return e.cluster.id; });
      if (part != study.clusters.end()) write_entry(out, *part, store_flag);
    }
  }
  if (notable > listed) {
    out.line().paragraph(
        "",
        fmt::format(
            "Not listed: {} with fewer episodes at stake. `inquest explain CLUSTER` gives one, and --json gives all.",
            counted(outermost.size() - listed, "cluster")));
  } else if (outermost.size() > listed) {
    out.line().paragraph("", fmt::format("Nothing was found in {}; `inquest clusters` and --json list them.",
                                         counted(outermost.size() - listed, "smaller cluster")));
  }
}

void write_suspects(TerminalText& out, const std::vector<SuspectHost>& suspects) {
  constexpr std::size_t max_listed = 20;
  if (!suspects.empty()) out.heading("Suspect hosts");
  for (const SuspectHost& suspect : std::span(suspects).first(std::min(suspects.size(), max_listed))) {
    out.paragraph(
        "  ", fmt::format("{}: {}{}, in {}", suspect.host, verdict_name(suspect.verdict),
                          suspect.cpu ? fmt::format(" (CPU {})", *suspect.cpu) : "", list_in_words(suspect.clusters)));
  }
  if (suspects.size() > max_listed)
    out.line(fmt::format("  --json lists {} more.", with_commas(suspects.size() - max_listed)));
}

}  // namespace

std::string command_to_show(const std::string& case_id, const std::string& store_flag) {
  // An imported case can have any id, so the id is quoted.
  return case_id.starts_with('-') ? fmt::format("inquest show{} -- {}", store_flag, shell_word(case_id))
                                  : fmt::format("inquest show {}{}", shell_word(case_id), store_flag);
}

void write_clusters(TerminalText& out, const std::vector<Cluster>& clusters) {
  if (clusters.empty()) {
    out.line("There are no cases.");
    return;
  }
  std::vector<TerminalText::Row> rows;
  rows.reserve(clusters.size());
  std::map<std::string, std::set<std::vector<std::string>>> programs_by_title;
  for (const Cluster& c : clusters) programs_by_title[cluster_title(c)].insert(c.programs);
  const auto is_ambiguous = [&](const Cluster& c) { return programs_by_title[cluster_title(c)].size() > 1; };
  for (const Cluster& c : clusters) {
    rows.push_back({c.id, with_commas(c.count), with_commas(c.episodes), with_commas(c.hosts), day_of(c.last_seen),
                    c.mechanism,
                    short_name(c.site) + (is_ambiguous(c) ? " in " + list_in_words(c.programs, 2) : "") +
                        (c.message.empty() ? "" : "  (" + c.message + ")")});
  }
  out.table({"cluster", "cases", "episodes", "hosts", "last seen", "mechanism", "site"}, rows, "lrrr");
  std::set<std::string> linked;
  for (const Cluster& cluster : clusters) {
    if (cluster.same_origin_as.empty() || linked.contains(cluster.same_origin_as.front())) continue;
    if (linked.empty()) out.heading("Probably one bug, as the bad value has one origin");
    std::vector<std::string> ids = cluster.same_origin_as;
    ids.insert(ids.begin(), cluster.id);
    linked.insert(ids.begin(), ids.end());
    out.paragraph("  ", fmt::format("{}: {}", cluster.origin, list_in_words(ids)));
  }
  for (const Cluster& cluster : clusters) {
    if (!cluster.cases) continue;
    out.heading(cluster.id + "  " + cluster_title(cluster));
    for (const CaseReference& member : *cluster.cases) out.line("  " + member.id + "  " + member.path);
  }
}

void write_study(TerminalText& out, const Study& study, const ClusterHistories& histories,
                 const std::string& store_flag) {
  const std::vector<const ClusterStudy*> outermost = outermost_clusters(study);
  std::uint64_t cases = 0;
  std::size_t explained = 0;
  for (const ClusterStudy* entry : outermost) {
    cases += entry->cluster.count;
    explained += entry->findings.empty() ? 0 : 1;
  }
  out.line(
      fmt::format("{} in {}{}; {} a finding{}.", counted(cases, "case"), counted(outermost.size(), "cluster"),
                  study.fleet_hosts > 0
                      ? ", from a fleet of " + counted(study.fleet_hosts, study.machine.empty() ? "host" : "machine")
                      : "",
                  explained == 0 ? "none has" : counted(explained, "has", "have"), study.overall ? " of its own" : ""),
      Style::strong);
  if (const std::vector<Conclusion> list = conclusions(study, histories, Room::screen); !is_nothing_found(list)) {
    for (const Conclusion& conclusion : list) out.paragraph("  - ", conclusion.sentence);
  }
  write_entries(out, study, outermost, store_flag);
  write_suspects(out, study.suspect_hosts);
}

}  // namespace inquest
