#include "app/cases/search.h"
#include "render/json/annotated_study_json.h"
#include "render/json/case_json.h"
#include "render/markdown/tickets.h"
#include "server/api.h"
#include "server/cluster_lookup.h"
#include "server/query.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

/// A part of a mixture is the mixture's cases that have the part's traits.
CaseQuery cases_asked_for(StorePool& pool, StudyCache& studies, const Query& query) {
  CaseQuery wanted{.selection = studies.for_lists(query.selection()),
                   .cluster = query.text("cluster"),
                   .offset = query.count("offset", 0, INT32_MAX),
                   .limit = query.count("limit", 100, 1000)};
  if (!contains(wanted.cluster, ".")) return wanted;
  const auto [annotated, part] = find_cluster(pool, studies, query.selection(), Freshness::any, wanted.cluster);
  wanted.cluster = part->parent;
  for (const TraitTest& test : part->defined_by)
    wanted.traits.emplace_back(test.trait.name + "=" + test.trait.value, test.present);
  return wanted;
}

Reply search_cases(StorePool& pool, StudyCache& studies, const Request& request) {
  const Query query(request, {"q", "cluster", "limit", "offset", "cluster_limit", "cluster_offset"});
  const std::string text = query.text("q");
  if (trim(text).empty() || text.size() > max_search_size)
    throw Refusal(400,
                  fmt::format("q must be the text to search for, of up to {} bytes", with_commas(max_search_size)));
  const SearchQuery wanted{text, cases_asked_for(pool, studies, query), query.count("cluster_offset", 0, INT32_MAX),
                           query.count("cluster_limit", 100, 1000)};
  SearchResult result;
  pool.read([&](Store& store) { result = search(store, wanted); });
  return json_reply([&](JsonWriter& json) { write_search(json, result); });
}

Reply list_cases(StorePool& pool, StudyCache& studies, const Request& request) {
  const CaseQuery wanted = cases_asked_for(pool, studies, Query(request, {"cluster", "limit", "offset"}));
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
  if (std::ranges::count(request.query, Fields::value_type("format", "markdown")) > 0)
    return markdown_reply(case_markdown(*found, std::nullopt, {.variables = with_variables}));
  return json_reply([&](JsonWriter& json) { write_case(json, *found, with_variables); }, found->derived.warnings);
}

}  // namespace

std::vector<Route> case_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/cases", Role::reader, [&](auto& request, auto&) { return list_cases(store, studies, request); }},
      {"GET", "/api/v1/search", Role::reader,
       [&](auto& request, auto&) { return search_cases(store, studies, request); }},
      {"GET", "/api/v1/cases/{id}", Role::reader,
       [&](auto& request, auto& id) { return one_case(store, request, id); }},
  };
}

}  // namespace inquest
