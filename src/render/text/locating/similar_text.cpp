#include "render/text/locating/similar_text.h"

#include <cmath>

#include "base/short_name.h"
#include "base/text.h"
#include "render/text/locating/places_text.h"

namespace inquest {
namespace {

std::string odds_in_words(double score) {
  if (score >= 0.95) return "more than 9 times in 10";
  const long tenths = std::lround(score * 10);
  return tenths == 0 ? "less than once in 10" : tenths == 1 ? "once in 10" : fmt::format("{} times in 10", tenths);
}

/// A callee's name can fill a line.
std::string shortened(const std::string& instruction) {
  constexpr std::size_t max_size = 42;
  return clipped(instruction, max_size);
}

void write_comparison(TerminalText& out, const SimilarRoutine& routine) {
  out.heading(fmt::format("Similar, but NOT a match: {}", routine_label(routine.function, routine.address)));
  out.add("  in     ", Style::faint).line(routine.file + (routine.address ? " at " + hex(*routine.address) : ""));
  write_chain(out, "source", routine.source);
  std::vector<TerminalText::Row> rows;
  rows.reserve(routine.comparison.size());
  for (const ComparedInstruction& row : routine.comparison) {
    rows.push_back({row.faulting ? "=>" : "", shortened(row.pasted), row.offset ? signed_hex(*row.offset) : "",
                    row.offset ? shortened(row.text) : "(no counterpart)", short_position(row.place)});
  }
  out.line().table({"", "pasted", "offset", "in this routine", "source"}, rows, "llr", "  ");
}

}  // namespace

void write_similar(TerminalText& out, const std::vector<SimilarRoutine>& routines) {
  constexpr double min_score_in_full = 0.2;
  if (routines.empty()) return;
  std::vector<TerminalText::Row> rows;
  rows.reserve(routines.size());
  for (const SimilarRoutine& routine : routines) {
    rows.push_back({routine.score < 0.01 ? "<0.01" : fmt::format("{:.2f}", routine.score), odds_in_words(routine.score),
                    routine.source.empty() ? "" : short_position(routine.source.front()),
                    std::string(base_name(routine.file)), routine_label(routine.function, routine.address)});
  }
  out.heading("Routines that may be the same source, built in another way")
      .table({"score", "right at this score", "source", "file", "routine"}, rows, "r", "  ");
  for (const SimilarRoutine& routine : routines) {
    if (&routine == &routines.front() || routine.score >= min_score_in_full) write_comparison(out, routine);
  }
}

}  // namespace inquest
