#include "render/json/annotated_study_json.h"

#include "render/json/labels_json.h"
#include "render/json/study_json.h"

namespace inquest {
namespace {

void write_triage(JsonWriter& json, const ClusterStudy& entry, const ClusterHistory& history) {
  const bool back_again = history.status == ClusterStatus::fixed && entry.fix && entry.fix->observed > 0;
  json.key("status").string(back_again ? "back-again" : status_name(history.status));
  json.key("since").time(history.status_time);
  json.key("build").text(history.build);
  json.key("notes").objects(history.notes, [&](const ClusterNote& note) {
    json.key("time").time(note.time);
    json.key("author").text(note.author);
    json.key("text").text(note.text);
    json.key("status").text(note.status ? status_name(*note.status) : "");
    json.key("build").text(note.build);
  });
}

}  // namespace

void write_annotated_study(JsonWriter& json, const AnnotatedStudy& annotated, bool host_maps) {
  json.key("as_of").time(annotated.as_of);
  write_study(json, annotated.study, host_maps);
  json.key("triage").object([&] {
    for (const ClusterStudy& entry : annotated.study.clusters) {
      const auto history = annotated.histories.find(entry.cluster.id);
      if (history != annotated.histories.end())
        json.key(entry.cluster.id).object([&] { write_triage(json, entry, history->second); });
    }
  });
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

void write_host_span(JsonWriter& json, const HostSpan& span) {
  json.key("host").text(span.host);
  json.key("first").time(span.first);
  json.key("last").time(span.last);
  json.key("count").integer(span.reports);
  write_labels(json, span.labels);
}

}  // namespace inquest
