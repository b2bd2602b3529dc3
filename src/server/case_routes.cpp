#include "render/case_report.h"
#include "render/json/annotated_study_json.h"
#include "server/api.h"
#include "server/query.h"

namespace inquest {
namespace {

Reply list_cases(StorePool& pool, const Request& request) {
  const Query query(request, {"cluster", "limit", "offset"});
  const CaseQuery wanted{.selection = query.selection(),
                         .cluster = query.text("cluster"),
                         .offset = query.count("offset", 0, INT32_MAX),
                         .limit = query.count("limit", 100, 1000)};
  std::uint64_t total = 0;
  std::vector<CaseSummary> cases;
  pool.read([&](Store& store) {
    cases = store.list_cases(wanted);
    total = store.count_cases(wanted);
  });
  return json_reply([&](JsonWriter& json) {
    json.key("total").integer(total);
    json.key("cases").objects(cases, [&](const CaseSummary& summary) { write_case_summary(json, summary); });
  });
}

Reply one_case(StorePool& pool, const std::string& given) {
  std::vector<std::string> ids;
  std::optional<Case> found;
  pool.read([&](Store& store) {
    ids = store.case_ids(given, 2);
    if (ids.size() == 1 || (!ids.empty() && ids.front() == given)) found = store.load(ids.front());
  });
  if (ids.empty()) throw Refusal(404, fmt::format("there is no case '{}'", given));
  if (!found) throw Refusal(400, fmt::format("'{}' starts several cases' ids; give more of it", given));
  return json_reply([&](JsonWriter& json) { write_case(json, *found); }, found->derived.warnings);
}

}  // namespace

std::vector<Route> case_routes(StorePool& store) {
  return {
      {"GET", "/api/v1/cases", Role::reader, [&](auto& request, auto&) { return list_cases(store, request); }},
      {"GET", "/api/v1/cases/{id}", Role::reader, [&](auto&, auto& id) { return one_case(store, id); }},
  };
}

}  // namespace inquest
