#include "render/markdown/tickets.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/triage.h"
#include "render/markdown/markdown.h"
#include "render/shared/case_sentences.h"
#include "render/shared/cluster_remarks.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

using Line = Markdown::Line;
constexpr auto text = Markdown::text, prose = Markdown::prose, code = Markdown::code;

Line name_of(const std::string& mechanism, const std::string& site) {
  const Line kind = text(mechanism.empty() ? "the selected group" : mechanism);
  return site.empty() ? kind : kind + text(" in ") + code(short_name(site));
}

void write_case(Markdown& out, const Case& shown, const std::optional<SourceExcerpt>& source,
                const CaseSections& sections) {
  const Derived& derived = shown.derived;
  out.paragraph(prose(derived.summary));
  if (derived.origin) out.paragraph(prose(describe_origin(*derived.origin)));
  out.item(text("Case ") + code(shown.id) + text(" of cluster ") + code(cluster_of(derived).id) +
           text(derived.is_imported() ? ", as another system reported it"
                                      : fmt::format(", {} confidence{}", confidence_name(derived.confidence),
                                                    derived.is_from_text ? ", from a log" : "")));
  out.item(text(signal_line(derived)));
  if (!derived.message.empty()) out.item(text("Message: ") + code(derived.message));
  if (shown.circumstances.time) out.item(text("Time: " + minute_of(*shown.circumstances.time)));
  Line labels;
  for (const auto& [key, value] : shown.circumstances.labels)
    labels = labels + text(" ") + code(fmt::format("{}={}", key, value));
  if (!labels.source.empty()) out.item(text("Labels:") + labels);
  if (!derived.evidence.empty()) out.paragraph(Markdown::strong(text("Evidence")));
  for (const std::string& sentence : derived.evidence) out.item(prose(sentence));
  TerminalText details({});
  write_case_details(details, shown, source, sections);
  out.code_block(details.text());
  for (const std::string& warning : derived.warnings) out.paragraph(prose("Warning: " + warning));
}

std::string status_words(const ClusterStudy& entry, const ClusterHistories& histories) {
  const ClusterHistory* history = history_of(entry, histories);
  const std::string status(is_back_again(entry, histories) ? "back again" : triage_status(entry, histories));
  return history == nullptr || history->assignee.empty() ? status : status + ", assigned to " + history->assignee;
}

void write_table(Markdown& out, const StudyPage& page) {
  std::vector<std::vector<Line>> rows;
  std::size_t listed = 0;
  for (const ClusterStudy& entry : page.listed.study->clusters) {
    const Cluster& cluster = entry.cluster;
    std::vector<std::string> causes;
    causes.reserve(entry.findings.size());
    for (const Finding& finding : entry.findings) causes.push_back(circumstance(finding));
    rows.push_back({code(cluster.id), name_of(cluster.mechanism, cluster.site), text(verdict_name(entry.verdict)),
                    text(join(causes, "; ")), text(with_commas(cluster.count)), text(with_commas(cluster.episodes)),
                    text(with_commas(cluster.hosts)), text(status_words(entry, page.listed.histories))});
    listed += entry.parent.empty() ? 1 : 0;
  }
  out.heading(2, text("Clusters"));
  out.table({"Cluster", "Crash", "Verdict", "Rate is raised", "Cases", "Episodes", "Hosts", "Status"}, "llllrrrl",
            rows);
  if (listed < page.total)
    out.paragraph(text("Not listed: " + counted(page.total - listed, "less urgent cluster") + "."));
}

void write_notes(Markdown& out, const ClusterHistory& history) {
  constexpr std::size_t max_notes = 10;
  std::vector<ClusterNote> notes = history.notes;
  std::erase_if(notes, [](const ClusterNote& note) { return note.text.empty(); });
  if (notes.empty()) return;
  out.heading(
      3, text(notes.size() > max_notes ? fmt::format("The last {} of {} notes", max_notes, notes.size()) : "Notes"));
  for (const ClusterNote& note : std::span(notes).last(std::min(notes.size(), max_notes))) {
    out.item(text(minute_of(note.time) + (note.author.empty() ? ":" : ", " + note.author + ":")));
    for (const std::string_view line : split(note.text, '\n')) {
      if (!trim(line).empty()) out.item(prose(line), true);
    }
  }
}

void write_cluster(Markdown& out, const ClusterStudy& entry, const Case& typical, const ClusterHistories& histories) {
  out.heading(2, name_of(entry.cluster.mechanism, entry.cluster.site));
  out.item(text("Cluster ") + code(entry.cluster.id) +
           text(fmt::format(": {}; {}.", verdict_name(entry.verdict), status_words(entry, histories))));
  for (const Remark& remark : remarks_on(entry))
    out.item(text(remark.label + remark.text), remark.level == Remark::Level::detail);
  for (const std::string& warning : entry.warnings) out.item(text("Warning: " + warning));
  if (const ClusterHistory* history = history_of(entry, histories)) write_notes(out, *history);
  out.heading(3, text("A typical case"));
  write_case(out, typical, std::nullopt, {});
}

}  // namespace

std::string case_markdown(const Case& shown, const std::optional<SourceExcerpt>& source, const CaseSections& sections) {
  Markdown out;
  out.heading(2, name_of(shown.derived.mechanism, shown.derived.site));
  write_case(out, shown, source, sections);
  return out.output();
}

std::string report_markdown(const Report& report) {
  const AnnotatedStudy& whole = report.page.whole;
  const AnnotatedStudy& listed = report.page.listed;
  Markdown out;
  out.heading(1, text(report.title));
  out.paragraph(text(fmt::format("{} As of {}. {}", summary_sentence(*whole.study), minute_of(whole.as_of),
                                 selection_sentence(report))));
  out.heading(2, text("Conclusions"));
  for (const Conclusion& conclusion : conclusions(*whole.study, whole.histories, Room::page))
    out.item(text(conclusion.sentence));
  for (const std::string& warning : listed.warnings) out.paragraph(prose("Warning: " + warning));
  if (listed.study->clusters.size() > 1) write_table(out, report.page);
  for (const ClusterStudy& entry : listed.study->clusters) {
    const auto typical = report.typical_cases.find(entry.cluster.id);
    if (typical != report.typical_cases.end()) write_cluster(out, entry, typical->second, listed.histories);
  }
  return out.output();
}

}  // namespace inquest
