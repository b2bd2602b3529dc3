#include "render/store_report.h"

#include "base/text.h"

namespace inquest {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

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

void write_failures(JsonWriter& json, const std::vector<FailedInput>& failed, std::string_view key) {
  json.key("failed").objects(failed, [&](const FailedInput& failure) {
    json.key(key).string(failure.path);
    json.key("error").string(failure.error);
  });
}

void write_result(TerminalText& out, const IngestResult& result) {
  out.line(fmt::format("{} added, {}, {} skipped, {} failed.", counted(result.added, "case"),
                       counted(result.duplicates, "duplicate"), with_commas(result.skipped),
                       with_commas(result.failed.size())));
  write_failures(out, result.failed);
  write_missing_builds(out, result.missing_builds);
}

void write_result(JsonWriter& json, const IngestResult& result) {
  json.key("added").integer(result.added);
  json.key("duplicates").integer(result.duplicates);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed);
  json.key("missing_builds").objects(result.missing_builds, [&](const MissingBuild& build) {
    json.key("build_id").string(build.build_id);
    json.key("name").string(build.name);
    json.key("path").string(build.path);
    json.key("lacks").string(build.lacks_binary ? "binary" : "symbols");
    json.key("cases").integer(build.cases);
    json.key("cases_with_unnamed_frames").integer(build.cases_with_unnamed_frames);
  });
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

void write_result(JsonWriter& json, const SymbolsResult& result) {
  json.key("store").string(result.store);
  json.key("added").integer(result.added.size());
  json.key("duplicates").integer(result.duplicates);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed);
  json.key("files").objects(result.added, [&](const SymbolsResult::Added& file) {
    json.key("path").string(file.path);
    json.key("key").string(file.key);
    json.key("build_id").text(file.build_id);
    json.key("kind").string(file.kind);
  });
}

void write_result(TerminalText& out, const RediagnoseResult& result) {
  out.line(fmt::format("{} diagnosed again, of which {} changed cluster; {} skipped, {} failed.",
                       counted(result.rediagnosed, "case"), with_commas(result.changed), with_commas(result.skipped),
                       with_commas(result.failed.size())));
  write_failures(out, result.failed);
}

void write_result(JsonWriter& json, const RediagnoseResult& result) {
  json.key("rediagnosed").integer(result.rediagnosed);
  json.key("changed").integer(result.changed);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed, "id");
}

void write_result(TerminalText& out, const QueryResult& result) {
  std::string alignment(result.columns.size(), 'r');
  std::vector<TerminalText::Row> rows;
  for (const auto& values : result.rows) {
    TerminalText::Row& row = rows.emplace_back();
    for (const SqlValue& value : values) {
      if (std::holds_alternative<std::string>(value)) alignment[row.size()] = 'l';
      row.push_back(std::visit(Overloaded{[](std::monostate) { return std::string("NULL"); },
                                          [](const auto& v) { return fmt::format("{}", v); }},
                               value));
    }
  }
  out.table(result.columns, rows, alignment);
}

void write_result(JsonWriter& json, const QueryResult& result) {
  json.key("columns").strings(result.columns);
  json.key("rows").array(result.rows, [&](const std::vector<SqlValue>& row) {
    json.array(row, [&](const SqlValue& value) {
      std::visit(Overloaded{[&](std::monostate) { json.null(); }, [&](std::int64_t v) { json.integer(v); },
                            [&](double v) { json.real(v); }, [&](const std::string& v) { json.string(v); }},
                 value);
    });
  });
}

}  // namespace inquest
