#include <algorithm>

#include "base/text.h"
#include "render/json/annotated_study_json.h"
#include "render/json/study_page_json.h"
#include "render/markdown/tickets.h"
#include "server/api.h"
#include "server/cluster_lookup.h"
#include "server/query.h"

namespace inquest {
namespace {

constexpr std::size_t max_page_size = 1000, max_notes_on_a_page = 100;

Reply study_reply(const AnnotatedStudy& annotated, bool host_maps, std::size_t max_notes = SIZE_MAX) {
  return json_reply([&](JsonWriter& json) { write_annotated_study(json, annotated, host_maps, max_notes); },
                    annotated.warnings);
}

/// Without any of these parameters, a route lists everything.
std::optional<PageQuery> page_asked_for(const Query& query) {
  if (std::ranges::all_of(std::array{"limit", "offset", "sort", "find"},
                          [&](auto name) { return query.text(name).empty(); }))
    return std::nullopt;
  return PageQuery{.order = static_cast<PageQuery::Order>(query.choice("sort", PageQuery::order_names).value_or(0)),
                   .find = query.text("find"),
                   .offset = query.count("offset", 0, INT32_MAX),
                   .limit = query.count("limit", 100, max_page_size)};
}

Reply page_reply(const StudyPage& page) {
  return json_reply([&](JsonWriter& json) { write_study_page(json, page, [](const Cluster&) { return false; }, 0); },
                    page.listed.warnings);
}

Reply ticket(StorePool& pool, const AnnotatedStudy& annotated, const Selection& selection) {
  Report report{"Crash report", selection, "", page_of(annotated, {.limit = max_clusters_in_a_ticket})};
  pool.read([&](Store& store) {
    report.typical_cases = typical_cases(store, *report.page.listed.study, max_cases_in_a_ticket, false);
  });
  return markdown_reply(report_markdown(report));
}

Reply all_clusters(StorePool& pool, StudyCache& studies, const Request& request) {
  const Query query(request, {"stale", "format", "limit", "offset", "sort", "find"});
  const std::optional<PageQuery> page = page_asked_for(query);
  const AnnotatedStudy annotated = studies.get(query.selection(), query.freshness());
  if (query.wants_markdown()) return ticket(pool, annotated, query.selection());
  return page ? page_reply(page_of(annotated, *page)) : study_reply(annotated, false);
}

/// Gives a copy of the study to `change`.
template <typename Change>
void edit_study(AnnotatedStudy& annotated, const Change& change) {
  Study study = *annotated.study;
  change(study);
  annotated.study = std::make_shared<const Study>(std::move(study));
}

Reply one_cluster(StorePool& pool, StudyCache& studies, const Request& request, const std::string& given) {
  const Query query(request, {"stale", "format", "abridged"});
  const bool is_abridged = query.count("abridged", 0, 1) == 1;
  const auto [all, found] = find_cluster(pool, studies, query.selection(), query.freshness(), given);
  const std::string& id = found->cluster.id;
  std::vector<const ClusterStudy*> family = {found};
  for (const ClusterStudy& entry : all.study->clusters) {
    if (entry.parent == id || (entry.cluster.id == found->parent && !query.wants_markdown())) family.push_back(&entry);
  }
  AnnotatedStudy one = excerpt_of(all, family, is_abridged);
  edit_study(one, [&](Study& study) {
    study.overall.reset();
    study.is_of_one_cluster = true;
    if (!query.wants_markdown()) return;
    std::erase_if(study.suspect_hosts, [&](const SuspectHost& host) {
      return std::ranges::none_of(host.clusters, [&](const std::string& other) { return other.starts_with(id); });
    });
  });
  if (query.wants_markdown()) return ticket(pool, one, query.selection());
  one.warnings.insert(one.warnings.end(), found->warnings.begin(), found->warnings.end());
  if (!id.starts_with(given))
    one.warnings.push_back(
        fmt::format("cluster {} became {} when its cases were diagnosed again or merged", given, id));
  return study_reply(one, true, is_abridged ? max_notes_on_a_page : SIZE_MAX);
}

Reply findings(StudyCache& studies, const Request& request) {
  const Query query(request, {"stale", "limit", "offset", "sort", "find"});
  std::optional<PageQuery> page = page_asked_for(query);
  const AnnotatedStudy all = studies.get(query.selection(), query.freshness());
  if (page) {
    page->only_with_findings = true;
    return page_reply(page_of(all, *page));
  }
  std::vector<const ClusterStudy*> entries;
  for (const ClusterStudy& entry : all.study->clusters) {
    if (!entry.findings.empty()) entries.push_back(&entry);
  }
  AnnotatedStudy found = excerpt_of(all, entries, false);
  found.warnings = all.warnings;
  edit_study(found, [](Study& study) {
    study.axis.reset();
    for (ClusterStudy& entry : study.clusters) entry.timeline.reset();
  });
  return study_reply(found, false);
}

}  // namespace

std::vector<Route> cluster_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/clusters", Role::reader,
       [&](auto& request, auto&) { return all_clusters(store, studies, request); }},
      {"GET", "/api/v1/findings", Role::reader, [&](auto& request, auto&) { return findings(studies, request); }},
      {"GET", "/api/v1/clusters/{id}", Role::reader,
       [&](auto& request, auto& id) { return one_cluster(store, studies, request, id); }},
  };
}

}  // namespace inquest
