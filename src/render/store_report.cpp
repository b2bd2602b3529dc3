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

}  // namespace

void write_failures(Page& page, const std::vector<FailedInput>& failed) {
  for (const FailedInput& failure : failed) page.line(fmt::format("  failed: {}: {}", failure.path, failure.error));
}

void write_failures(JsonWriter& json, const std::vector<FailedInput>& failed, std::string_view key) {
  json.key("failed").objects(failed, [&](const FailedInput& failure) {
    json.key(key).string(failure.path);
    json.key("error").string(failure.error);
  });
}

void write_result(Page& page, const IngestResult& result) {
  page.line(fmt::format("{} added, {}, {} skipped, {} failed.", counted(result.added, "case"),
                        counted(result.duplicates, "duplicate"), with_commas(result.skipped),
                        with_commas(result.failed.size())));
  write_failures(page, result.failed);
}

void write_result(JsonWriter& json, const IngestResult& result) {
  json.key("added").integer(result.added);
  json.key("duplicates").integer(result.duplicates);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed);
}

void write_result(Page& page, const RediagnoseResult& result) {
  page.line(fmt::format("{} diagnosed again, of which {} changed cluster; {} skipped, {} failed.",
                        counted(result.rediagnosed, "case"), with_commas(result.changed), with_commas(result.skipped),
                        with_commas(result.failed.size())));
  write_failures(page, result.failed);
}

void write_result(JsonWriter& json, const RediagnoseResult& result) {
  json.key("rediagnosed").integer(result.rediagnosed);
  json.key("changed").integer(result.changed);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed, "id");
}

void write_result(Page& page, const QueryResult& result) {
  std::string alignment(result.columns.size(), 'r');
  std::vector<Page::Row> rows;
  for (const auto& values : result.rows) {
    Page::Row& row = rows.emplace_back();
    for (const SqlValue& value : values) {
      if (std::holds_alternative<std::string>(value)) alignment[row.size()] = 'l';
      row.push_back(std::visit(Overloaded{[](std::monostate) { return std::string("NULL"); },
                                          [](const auto& v) { return fmt::format("{}", v); }},
                               value));
    }
  }
  page.table(result.columns, rows, alignment);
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
