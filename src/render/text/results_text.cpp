#include "render/text/results_text.h"

#include "base/text.h"

namespace inquest {
namespace {

std::string cell_text(std::monostate /*null*/) {
  return "NULL";
}

template <typename Value>
std::string cell_text(const Value& value) {
  return fmt::format("{}", value);
}

void write_missing_builds(TerminalText& out, const std::vector<MissingBuild>& builds) {
  constexpr std::size_t max_listed = 30;
  if (builds.empty()) return;
  std::vector<TerminalText::Row> rows;
  for (const MissingBuild& build : builds) {
    if (rows.size() == max_listed) break;
    rows.push_back({build.build_id, build.lacks_binary ? "binary" : "symbols", with_commas(build.cases),
                    with_commas(build.cases_with_unnamed_frames), build.path});
  }
  out.heading("Missing builds");
  out.table({"build id", "lacks", "cases", "unnamed", "path"}, rows, "llrrl", "  ");
  if (builds.size() > max_listed)
    out.line(fmt::format("  and {} more, which --json lists", with_commas(builds.size() - max_listed)));
  out.line("Give them to `inquest symbols add`, then run `inquest rediagnose`.");
}

}  // namespace

void write_failures(TerminalText& out, const std::vector<FailedInput>& failed) {
  for (const FailedInput& failure : failed) out.line(fmt::format("  failed: {}: {}", failure.path, failure.error));
}

void write_result(TerminalText& out, const IngestResult& result) {
  out.line(fmt::format("{} added, {}, {} skipped, {} failed.", counted(result.added, "case"),
                       counted(result.duplicates, "duplicate"), with_commas(result.skipped),
                       with_commas(result.failed.size())));
  write_failures(out, result.failed);
  write_missing_builds(out, result.missing_builds);
}

void write_result(TerminalText& out, const SymbolsResult& result) {
  out.line(fmt::format("{} added to {}, {} there already, {} skipped, {} failed.", counted(result.added.size(), "file"),
                       result.store, with_commas(result.duplicates), with_commas(result.skipped),
                       with_commas(result.failed.size())));
  std::vector<TerminalText::Row> rows;
  rows.reserve(result.added.size());
  for (const SymbolsResult::Added& file : result.added)
    rows.push_back({file.build_id.empty() ? file.key : file.build_id, file.kind, file.path});
  if (!rows.empty()) out.table({}, rows, {}, "  ");
  write_failures(out, result.failed);
}

void write_result(TerminalText& out, const RediagnoseResult& result) {
  out.line(fmt::format("{} diagnosed again, of which {} changed cluster; {} skipped, {} failed.",
                       counted(result.rediagnosed, "case"), with_commas(result.changed), with_commas(result.skipped),
                       with_commas(result.failed.size())));
  write_failures(out, result.failed);
}

void write_result(TerminalText& out, const QueryResult& result) {
  std::string alignment(result.columns.size(), 'r');
  std::vector<TerminalText::Row> rows;
  for (const auto& values : result.rows) {
    TerminalText::Row& row = rows.emplace_back();
    for (const SqlValue& value : values) {
      if (std::holds_alternative<std::string>(value)) alignment[row.size()] = 'l';
      row.push_back(std::visit([](const auto& v) { return cell_text(v); }, value));
    }
  }
  out.table(result.columns, rows, alignment);
}

}  // namespace inquest
