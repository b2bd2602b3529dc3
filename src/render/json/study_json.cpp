#include "render/json/study_json.h"
#include "render/json/finding_json.h"
#include "render/json/labels_json.h"
#include "render/shared/conclusions.h"
#include "render/shared/study_sentences.h"

namespace inquest {
namespace {

void write_counts(JsonWriter& json, const std::vector<std::uint64_t>& counts) {
  json.array(counts, [&](std::uint64_t count) { json.integer(count); });
}

void write_cluster(JsonWriter& json, const Cluster& cluster) {
  const auto write_reference = [&](const CaseReference& reference) {
    json.key("id").text(reference.id);
    json.key("path").text(reference.path);
    json.key("time").time(reference.time);
  };
  json.key("id").text(cluster.id);
  json.key("mechanism").text(cluster.mechanism);
  json.key("site").text(cluster.site);
  json.key("count").integer(cluster.count);
  json.key("episodes").integer(cluster.episodes);
  json.key("hosts").integer(cluster.hosts);
  json.key("from_logs").integer(cluster.cases_from_logs);
  json.key("damaged_stacks").integer(cluster.damaged_stacks);
  json.key("logs_note").text(logs_sentence(cluster));
  json.key("first_seen").time(cluster.first_seen);
  json.key("last_seen").time(cluster.last_seen);
  json.key("programs").strings(cluster.programs);
  json.key("message").text(cluster.message);
  json.key("suspect_module").text(cluster.suspect_module);
  json.key("origin").text(cluster.origin);
  json.key("same_origin_as").strings(cluster.same_origin_as);
  json.key("example").object([&] { write_reference(cluster.example); });
  if (cluster.cases) json.key("cases").objects(*cluster.cases, write_reference);
}

void write_change(JsonWriter& json, const std::optional<Change>& known, std::string (*sentence)(const Change&)) {
  object_or_null(json, known, [&](const Change& change) {
    json.key("earliest").time(change.earliest);
    json.key("latest").time(change.latest);
    json.key("observed").integer(change.observed);
    json.key("expected").real(change.expected);
    json.key("p_adjusted").real(change.p_adjusted);
    write_features(json.key("arrived"), change.arrived);
    write_features(json.key("left"), change.left);
    json.key("sentence").text(sentence(change));
  });
}

void write_times(JsonWriter& json, const ClusterStudy& entry) {
  json.key("onset").time(entry.onset ? std::optional(entry.onset->time) : std::nullopt);
  write_change(json.key("onset_evidence"), entry.onset, onset_sentence);
  json.key("end").time(entry.end ? std::optional(entry.end->time) : std::nullopt);
  write_change(json.key("end_evidence"), entry.end, end_sentence);
  object_or_null(json.key("rhythm"), entry.rhythm, [&](const Rhythm& rhythm) {
    json.key("period_seconds").integer(rhythm.period);
    json.key("start_seconds").integer(rhythm.start);
    json.key("width_seconds").integer(rhythm.width);
    json.key("episodes").integer(rhythm.episodes);
    json.key("p_adjusted").real(rhythm.p_adjusted);
    json.key("sentence").text(rhythm_sentence(rhythm));
  });
  object_or_null(json.key("fix"), entry.fix, [&](const FixCheck& check) {
    json.key("since").time(check.fix.since);
    object_or_null(json.key("in"), check.fix.in, [&](const Feature& feature) { write_feature(json, feature); });
    json.key("outcome").text(fix_outcome_name(check.outcome));
    json.key("observed").integer(check.observed);
    json.key("expected").real(check.expected);
    json.key("p").real(check.p);
    json.key("ignores_filter").boolean(check.ignores_filter);
    json.key("sentence").text(fix_sentence(check));
  });
}

void write_axis(JsonWriter& json, const std::optional<TimeAxis>& known) {
  object_or_null(json.key("axis"), known, [&](const TimeAxis& axis) {
    json.key("start").time(axis.start);
    json.key("step_seconds").integer(axis.step);
    json.key("bins").integer(axis.bins);
  });
}

void write_timeline(JsonWriter& json, const Timeline& timeline, bool host_map) {
  json.key("timeline").object([&] {
    write_counts(json.key("cases"), timeline.cases);
    write_counts(json.key("episodes"), timeline.episodes);
    if (!host_map) return;
    write_build_rates(json.key("builds"), timeline.builds);
    json.key("hosts").objects(timeline.hosts, [&](const HostTimeline& row) {
      json.key("host").text(row.host);
      json.key("count").integer(row.count);
      json.key("episodes").integer(row.episodes);
      json.key("bins").array(row.cases, [&](const auto& bin) { write_counts(json, {bin.first, bin.second}); });
    });
  });
}

}  // namespace

void write_clusters(JsonWriter& json, const std::vector<Cluster>& clusters) {
  json.key("clusters").objects(clusters, [&](const Cluster& cluster) { write_cluster(json, cluster); });
}

void write_cluster_study(JsonWriter& json, const ClusterStudy& entry, bool host_map) {
  write_cluster(json, entry.cluster);
  json.key("title").text(whole_cluster_title(entry.cluster));
  json.key("verdict").text(verdict_name(entry.verdict));
  json.key("reason").text(entry.reason);
  json.key("findings").objects(entry.findings, [&](const Finding& finding) {
    write_finding(json, finding);
    json.key("sentence").text(finding_sentence(entry.cluster, finding));
  });
  write_build_bounds(json, entry);
  json.key("repeat_hosts").objects(entry.repeat_hosts, [&](const RepeatHost& host) {
    json.key("host").text(host.host);
    json.key("episodes").integer(host.episodes);
    json.key("rate_ratio").real(host.rate_ratio);
  });
  json.key("why_no_finding").text(entry.why_no_finding);
  write_features(json.key("shared"), entry.shared);
  json.key("loops").objects(entry.cluster.loops, [&](const CrashLoop& loop) {
    json.key("host").text(loop.host);
    json.key("cases").integer(loop.cases);
    json.key("from").time(loop.from);
    json.key("until").time(loop.until);
  });
  json.key("loops_left_out").integer(entry.cluster.loops_left_out);
  json.key("traits").objects(entry.traits, [&](const Trait& trait) {
    write_feature(json, trait.feature);
    json.key("share").real(trait.share);
    json.key("share_elsewhere").real(trait.share_elsewhere);
  });
  write_times(json, entry);
  json.key("parts").strings(entry.parts);
  json.key("parent").text(entry.parent);
  json.key("defined_by").objects(entry.defined_by, [&](const TraitTest& test) {
    write_feature(json, test.trait);
    json.key("present").boolean(test.present);
  });
  json.key("warnings").strings(entry.warnings);
  if (entry.timeline) write_timeline(json, *entry.timeline, host_map);
}

void write_conclusion(JsonWriter& json, const Conclusion& conclusion) {
  json.key("sentence").text(conclusion.sentence);
  json.key("cluster").text(conclusion.cluster);
  json.key("host").text(conclusion.host);
  json.key("episodes_at_stake").integer(conclusion.episodes_at_stake);
  json.key("back_again").boolean(conclusion.is_back_again);
}

void write_study(JsonWriter& json, const Study& study, const ClusterHistories& histories, bool host_maps) {
  json.key("conclusions").objects(conclusions(study, histories, Room::screen), [&](const Conclusion& conclusion) {
    write_conclusion(json, conclusion);
  });
  write_study_body(json, study, [&](const Cluster&) { return host_maps; });
}

void write_study_body(JsonWriter& json, const Study& study, const std::function<bool(const Cluster&)>& has_host_map) {
  json.key("cases").integer(study.cases);
  json.key("fleet_hosts").integer(study.fleet_hosts);
  json.key("machine").text(study.machine);
  object_or_null(json.key("overall"), study.overall, [&](const OverallFinding& overall) {
    write_finding(json, overall.finding);
    json.key("clusters").integer(overall.clusters);
    json.key("sentence").text(overall_sentence(overall));
  });
  if (study.axis) write_axis(json, study.axis);
  json.key("clusters").objects(study.clusters, [&](const ClusterStudy& entry) {
    write_cluster_study(json, entry, has_host_map(entry.cluster));
  });
  json.key("suspect_hosts").objects(study.suspect_hosts, [&](const SuspectHost& suspect) {
    write_suspect(json, suspect);
  });
}

void write_suspect(JsonWriter& json, const SuspectHost& suspect) {
  json.key("host").text(suspect.host);
  json.key("verdict").text(verdict_name(suspect.verdict));
  json.key("reason").text(suspect.reason);
  json.key("episodes").integer(suspect.episodes);
  json.key("clusters").strings(suspect.clusters);
  json.key("cpu").integer(suspect.cpu);
}

void write_host_history(JsonWriter& json, const HostHistory& history) {
  json.key("host").string(history.host);
  write_labels(json, history.labels);
  write_axis(json, history.axis);
  json.key("clusters").objects(history.clusters, [&](const auto& entry) {
    write_cluster(json, entry.first);
    json.key("title").text(whole_cluster_title(entry.first));
    write_timeline(json, entry.second, false);
  });
}

}  // namespace inquest
