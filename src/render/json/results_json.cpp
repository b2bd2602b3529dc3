#include "render/json/results_json.h"

namespace inquest {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

void write_failures(JsonWriter& json, const std::vector<FailedInput>& failed, std::string_view key) {
  json.key("failed").objects(failed, [&](const FailedInput& failure) {
    json.key(key).string(failure.path);
    json.key("error").string(failure.error);
  });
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

void write_result(JsonWriter& json, const RediagnoseResult& result) {
  json.key("rediagnosed").integer(result.rediagnosed);
  json.key("changed").integer(result.changed);
  json.key("skipped").integer(result.skipped);
  write_failures(json, result.failed, "id");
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
