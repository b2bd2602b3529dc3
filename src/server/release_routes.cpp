#include "app/study/compare.h"
#include "render/json/comparison_json.h"
#include "server/api.h"
#include "server/query.h"

namespace inquest {
namespace {

/// As `compare` and a label filter take it.
void write_pair(JsonWriter& json, const Feature& feature) {
  json.string(feature.is_code() ? feature.value : feature.name + "=" + feature.value);
}

Reply known_labels(StudyCache& studies, const Request& request) {
  const Query query(request, {"stale"});
  const std::shared_ptr<const Study> study = studies.get(query.selection(), query.freshness()).study;
  const auto write_pairs = [](JsonWriter& json, const std::vector<Feature>& features) {
    json.array(features, [&](const Feature& feature) { write_pair(json, feature); });
  };
  return json_reply([&](JsonWriter& json) {
    write_pairs(json.key("labels"), study->labels);
    json.key("releases").array(study->releases, [&](const auto& series) { write_pairs(json, series); });
  });
}

Reply compare_releases(StorePool& pool, StudyCache& studies, const Request& request) {
  const Query query(request, {"old", "new", "limit"});
  const std::size_t limit = query.count("limit", 100, 1000);
  Setting setting = studies.setting();
  setting.selection = query.selection();
  Releases releases;
  try {
    releases = parse_releases(query.text("old"), query.text("new"));
  } catch (const Error& error) {
    throw Refusal(400, error.what());
  }
  const auto task = studies.tasks().start([&pool, setting, releases] {
    std::pair<ReleaseComparison, Warnings> result;
    try {
      pool.read([&](Store& store) { result.first = compare(store, setting, releases, result.second); });
    } catch (const UnknownRelease& error) {
      throw Refusal(404, error.what());
    }
    return result;
  });
  studies.tasks().wait_for(task);
  return json_reply([&](JsonWriter& json) { write_comparison(json, task.get().first, limit); }, task.get().second);
}

}  // namespace

std::vector<Route> release_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/labels", Role::reader, [&](auto& request, auto&) { return known_labels(studies, request); }},
      {"GET", "/api/v1/compare", Role::reader,
       [&](auto& request, auto&) { return compare_releases(store, studies, request); }},
  };
}

}  // namespace inquest
