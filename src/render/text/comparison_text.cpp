#include "render/text/comparison_text.h"

#include "base/text.h"
#include "render/shared/comparison_sentences.h"
#include "render/shared/study_words.h"
#include "render/text/study_text.h"

namespace inquest {
namespace {

constexpr std::size_t max_listed = 10;

TerminalText::Row row_of(const ReleaseSide& side) {
  return {feature_in_words(side.feature), with_commas(side.cases), with_commas(side.episodes), with_commas(side.hosts),
          side.hours ? about(*side.hours) : "unknown"};
}

void write_changes(TerminalText& out, const std::string& title, const std::vector<ClusterChange>& changes) {
  if (changes.empty()) return;
  const bool has_ratios = changes.front().rate_ratio.has_value();
  std::vector<TerminalText::Row> rows;
  for (const ClusterChange& change : std::span(changes).first(std::min(changes.size(), max_listed))) {
    TerminalText::Row& row = rows.emplace_back(
        TerminalText::Row{change.cluster.id, with_commas(change.old_episodes), with_commas(change.new_episodes)});
    if (has_ratios)
      row.push_back(
          fmt::format("{} ({})", ratio_in_words(*change.rate_ratio), interval_in_words(change.rate_ratio_interval)));
    row.push_back(cluster_title(change.cluster));
  }
  TerminalText::Row header = {"cluster", "old episodes", "new episodes", "rate ratio", "crash"};
  if (!has_ratios) header.erase(header.begin() + 3);
  out.heading(title).table(header, rows, "lrr", "  ");
  if (changes.size() > max_listed)
    out.line(fmt::format("  --json lists {} more.", with_commas(changes.size() - max_listed)));
}

}  // namespace

void write_comparison(TerminalText& out, const ReleaseComparison& comparison, const std::string& store_flag) {
  out.paragraph("", comparison_sentence(comparison),
                comparison.is_worse() || !comparison.added.empty() ? Style::alarm : Style::strong);
  out.line().table({"release", "cases", "episodes", "hosts", "hours"},
                   {row_of(comparison.old_release), row_of(comparison.new_release)}, "lrrrr", "  ");
  write_changes(out, "New: never seen before this release", comparison.added);
  if (!comparison.added.empty())
    out.add("  Example: ").line(command_to_show(comparison.added.front().cluster.example.id, store_flag), Style::name);
  const std::string against = comparison.basis == Basis::fleet ? "" : ", as a share of all crashes";
  write_changes(out, "Worse" + against, comparison.worse);
  write_changes(out, "Better" + against, comparison.better);
  write_changes(out, "Gone: absent, although the new release has run long enough to show them", comparison.gone);
}

}  // namespace inquest
