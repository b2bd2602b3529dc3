#include "render/json/finding_json.h"

#include <array>

#include "render/shared/study_sentences.h"

namespace inquest {

void write_feature(JsonWriter& json, const Feature& feature) {
  json.key("feature").string(feature.name);
  json.key("value").string(feature.value);
}

void write_features(JsonWriter& json, const std::vector<Feature>& features) {
  json.objects(features, [&](const Feature& feature) { write_feature(json, feature); });
}

void write_interval(JsonWriter& json, const Interval& interval) {
  json.array(std::array{interval.low, interval.high}, [&](double bound) { json.real(bound); });
}

void write_finding(JsonWriter& json, const Finding& finding) {
  write_feature(json, finding.feature);
  write_features(json.key("and"), finding.together_with);
  object_or_null(json.key("builds"), finding.builds, [&](const BuildRange& range) {
    json.key("first").string(range.first.value);
    json.key("last").string(range.last.value);
    json.key("earliest").text(range.has_start ? range.earliest.value : "");
    json.key("latest").text(range.has_end ? range.latest.value : "");
  });
  json.key("circumstance").string(circumstance(finding));
  json.key("rate_ratio").real(finding.rate_ratio);
  write_interval(json.key("rate_ratio_interval"), finding.rate_ratio_interval);
  json.key("excess_episodes").integer(finding.excess_episodes);
  json.key("episodes").integer(finding.episodes);
  json.key("hosts").integer(finding.hosts);
  json.key("share").real(finding.share);
  write_interval(json.key("share_interval"), finding.share_interval);
  json.key("expected_share").real(finding.expected_share);
  json.key("control_episodes").integer(finding.control_episodes);
  json.key("control_total").integer(finding.control_total);
  json.key("odds_ratio").real(finding.odds_ratio);
  write_interval(json.key("odds_ratio_interval"), finding.odds_ratio_interval);
  json.key("p_adjusted").real(finding.p_adjusted);
  json.key("compared_with").text(basis_name(finding.basis));
  write_features(json.key("explains"), finding.explains);
  write_features(json.key("ties"), finding.ties);
  write_features(json.key("and_ties"), finding.partner_ties);
  json.key("part").text(finding.part);
}

void write_build_bounds(JsonWriter& json, const ClusterStudy& entry) {
  const auto write = [&](std::string_view name, const std::optional<BuildBound>& known, std::string_view furthest) {
    object_or_null(json.key(name), known, [&](const BuildBound& bound) {
      write_feature(json, bound.build);
      json.key(furthest).text(bound.furthest ? bound.furthest->value : "");
    });
  };
  write("introduced", entry.introduced, "earliest");
  write("last_seen_in", entry.last_seen_in, "latest");
}

void write_build_rates(JsonWriter& json, const std::optional<BuildRates>& rates) {
  object_or_null(json, rates, [&](const BuildRates& known) {
    json.key("feature").string(known.points.front().first.name);
    json.key("compared_with").text(basis_name(known.basis));
    json.key("points").objects(known.points, [&](const BuildRates::Point& point) {
      json.key("first").string(point.first.value);
      json.key("last").string(point.last.value);
      json.key("episodes").integer(point.episodes);
      point.relative_rate ? json.key("relative_rate").real(*point.relative_rate) : json.key("relative_rate").null();
      point.relative_rate ? write_interval(json.key("interval"), point.interval) : json.key("interval").null();
    });
  });
}

}  // namespace inquest
