#include "render/study_report.h"

namespace inquest {
namespace {

void write_feature(JsonWriter& json, const Feature& feature) {
  json.key("feature").string(feature.name);
  json.key("value").string(feature.value);
}

void write_features(JsonWriter& json, const std::vector<Feature>& features) {
  json.objects(features, [&](const Feature& feature) { write_feature(json, feature); });
}

void write_cluster(JsonWriter& json, const Cluster& cluster) {
  const auto write_reference = [&](const CaseReference& reference) {
    json.key("id").text(reference.id);
    json.key("path").text(reference.path);
  };
  json.key("id").text(cluster.id);
  json.key("mechanism").text(cluster.mechanism);
  json.key("site").text(cluster.site);
  json.key("count").integer(cluster.count);
  json.key("episodes").integer(cluster.episodes);
  json.key("hosts").integer(cluster.hosts);
  json.key("first_seen").time(cluster.first_seen);
  json.key("last_seen").time(cluster.last_seen);
  json.key("programs").strings(cluster.programs);
  json.key("message").text(cluster.message);
  json.key("suspect_module").text(cluster.suspect_module);
  json.key("example").object([&] { write_reference(cluster.example); });
  if (cluster.cases) json.key("cases").objects(*cluster.cases, write_reference);
}

void write_finding(JsonWriter& json, const Cluster& cluster, const Finding& finding) {
  write_feature(json, finding.feature);
  write_features(json.key("and"), finding.together_with);
  json.key("episodes").integer(finding.episodes);
  json.key("hosts").integer(finding.hosts);
  json.key("control_episodes").integer(finding.control_episodes);
  json.key("control_total").integer(finding.control_total);
  json.key("odds_ratio").real(finding.odds_ratio);
  json.key("p_adjusted").real(finding.p_adjusted);
  json.key("compared_with").text("other-crashes");
  write_features(json.key("explains"), finding.explains);
  write_features(json.key("ties"), finding.ties);
  json.key("sentence").text(finding_sentence(cluster, finding));
}

}  // namespace

void write_clusters(JsonWriter& json, const std::vector<Cluster>& clusters) {
  json.key("clusters").objects(clusters, [&](const Cluster& cluster) { write_cluster(json, cluster); });
}

void write_study(JsonWriter& json, const Study& study) {
  json.key("clusters").objects(study.clusters, [&](const ClusterStudy& entry) {
    write_cluster(json, entry.cluster);
    json.key("verdict").text(verdict_name(entry.verdict));
    json.key("reason").text(entry.reason);
    json.key("findings").objects(entry.findings, [&](const Finding& finding) {
      write_finding(json, entry.cluster, finding);
    });
    json.key("why_no_finding").text(entry.why_no_finding);
    json.key("loops").objects(entry.cluster.loops, [&](const CrashLoop& loop) {
      json.key("host").text(loop.host);
      json.key("cases").integer(loop.cases);
      json.key("from").time(loop.from);
      json.key("until").time(loop.until);
    });
    // The interface reserves these two; the study does not estimate them.
    json.key("traits").strings({});
    json.key("onset").null();
  });
  json.key("suspect_hosts").objects(study.suspect_hosts, [&](const SuspectHost& suspect) {
    json.key("host").text(suspect.host);
    json.key("verdict").text(verdict_name(suspect.verdict));
    json.key("reason").text(suspect.reason);
  });
}

}  // namespace inquest
