#include "render/json/annotated_study_json.h"

#include <span>
#include "model/triage.h"
#include "render/json/labels_json.h"
#include "render/json/study_json.h"

namespace inquest {
namespace {

void write_history(JsonWriter& json, const ClusterHistory& history, std::size_t max_notes) {
  json.key("since").time(history.status_time);
  json.key("build").text(history.build);
  json.key("assignee").text(history.assignee);
  json.key("note_count").integer(history.notes.size());
  const auto latest = std::span(history.notes).last(std::min(history.notes.size(), max_notes));
  json.key("notes").objects(latest, [&](const ClusterNote& note) {
    json.key("time").time(note.time);
    json.key("author").text(note.author);
    json.key("text").text(note.text);
    json.key("status").text(note.status ? status_name(*note.status) : "");
    json.key("build").text(note.build);
    note.assignee ? json.key("assignee").string(*note.assignee) : json.key("assignee").null();
  });
}

}  // namespace

void write_annotations(JsonWriter& json, const AnnotatedStudy& annotated, std::size_t max_notes) {
  json.key("as_of").time(annotated.as_of);
  json.key("outdated").boolean(annotated.is_outdated);
  json.key("triage").object([&] {
    for (const ClusterStudy& entry : annotated.study->clusters) {
      const ClusterHistory* history = history_of(entry, annotated.histories);
      if (history == nullptr || !entry.parent.empty()) continue;
      json.key(entry.cluster.id).object([&] {
        json.key("status").string(triage_status(entry, annotated.histories));
        write_history(json, *history, max_notes);
      });
    }
  });
}

void write_annotated_study(JsonWriter& json, const AnnotatedStudy& annotated, bool host_maps, std::size_t max_notes) {
  write_study(json, *annotated.study, annotated.histories, host_maps);
  write_annotations(json, annotated, max_notes);
}

void write_case_summary(JsonWriter& json, const CaseSummary& summary) {
  json.key("id").text(summary.id);
  json.key("cluster").text(summary.cluster);
  json.key("mechanism").text(summary.mechanism);
  json.key("site").text(summary.site);
  json.key("program").text(summary.program);
  json.key("signal").text(summary.signal);
  json.key("message").text(summary.message);
  json.key("time").time(summary.circumstances.time);
  write_labels(json, summary.circumstances.labels);
}

void write_search(JsonWriter& json, const SearchResult& result) {
  json.key("case_count").integer(result.case_count);
  json.key("cluster_count").integer(result.cluster_count);
  json.key("hosts").strings(result.hosts);
  json.key("clusters").objects(result.clusters, [&](const FoundCluster& cluster) {
    json.key("id").text(cluster.id);
    json.key("mechanism").text(cluster.mechanism);
    json.key("site").text(cluster.site);
    json.key("count").integer(cluster.count);
    json.key("last_seen").time(cluster.last_seen);
    json.key("newest_case").text(cluster.newest_case);
    json.key("field").text(cluster.field);
    json.key("value").text(cluster.value);
  });
  json.key("cases").objects(result.cases, [&](const CaseSummary& summary) { write_case_summary(json, summary); });
}

void write_host_span(JsonWriter& json, const HostSpan& span) {
  json.key("host").text(span.host);
  json.key("first").time(span.first);
  json.key("last").time(span.last);
  json.key("count").integer(span.reports);
  write_labels(json, span.labels);
}

}  // namespace inquest
