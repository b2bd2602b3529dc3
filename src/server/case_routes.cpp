#include "render/json/annotated_study_json.h"
#include "render/json/case_json.h"
#include "server/api.h"
#include "server/query.h"
#include "store/id_lookup.h"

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

Reply one_case(StorePool& pool, const Request& request, const std::string& given) {
  const bool with_variables = std::ranges::count(request.query, Fields::value_type("variables", "1")) > 0;
  std::optional<Case> found;
  try {
    pool.read([&](Store& store) {
      if (const std::string id = complete_case_id(store, given); !id.empty()) found = store.load(id);
    });
  } catch (const AmbiguousId& error) {
    throw Refusal(400, error.what());
  }
  if (!found) throw Refusal(404, fmt::format("there is no case '{}'", given));
  return json_reply([&](JsonWriter& json) { write_case(json, *found, with_variables); }, found->derived.warnings);
}

}  // namespace

std::vector<Route> case_routes(StorePool& store) {
  return {
      {"GET", "/api/v1/cases", Role::reader, [&](auto& request, auto&) { return list_cases(store, request); }},
      {"GET", "/api/v1/cases/{id}", Role::reader,
       [&](auto& request, auto& id) { return one_case(store, request, id); }},
  };
}

}  // namespace inquest
