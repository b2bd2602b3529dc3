#include "render/json/comparison_json.h"

#include <fmt/core.h>
#include <span>
#include "render/json/finding_json.h"
#include "render/shared/comparison_sentences.h"

namespace inquest {
namespace {

void write_ratio(JsonWriter& json, const std::optional<double>& ratio, const Interval& interval) {
  if (ratio) {
    json.key("rate_ratio").real(*ratio);
    write_interval(json.key("rate_ratio_interval"), interval);
  } else {
    json.key("rate_ratio").null();
    json.key("rate_ratio_interval").null();
  }
}

void write_side(JsonWriter& json, const ReleaseSide& side) {
  json.object([&] {
    write_feature(json, side.feature);
    json.key("cases").integer(side.cases);
    json.key("episodes").integer(side.episodes);
    json.key("hosts").integer(side.hosts);
    side.hours ? json.key("hours").real(*side.hours) : json.key("hours").null();
  });
}

void write_changes(JsonWriter& json, std::span<const ClusterChange> changes) {
  json.objects(changes, [&](const ClusterChange& change) {
    json.key("id").text(change.cluster.id);
    json.key("mechanism").text(change.cluster.mechanism);
    json.key("site").text(change.cluster.site);
    json.key("count").integer(change.new_cases > 0 ? change.new_cases : change.old_cases);
    json.key("old_cases").integer(change.old_cases);
    json.key("new_cases").integer(change.new_cases);
    json.key("old_episodes").integer(change.old_episodes);
    json.key("new_episodes").integer(change.new_episodes);
    write_ratio(json, change.rate_ratio, change.rate_ratio_interval);
    json.key("message").text(change.cluster.message);
    json.key("example").object([&] { json.key("id").text(change.cluster.example.id); });
  });
}

}  // namespace

void write_comparison(JsonWriter& json, const ReleaseComparison& comparison, std::size_t max_listed) {
  json.key("outcome").text(release_outcome_name(comparison.outcome));
  write_ratio(json, comparison.rate_ratio, comparison.rate_ratio_interval);
  json.key("sentence").text(comparison_sentence(comparison));
  write_side(json.key("old_release"), comparison.old_release);
  write_side(json.key("new_release"), comparison.new_release);
  json.key("compared_with").text(basis_name(comparison.basis));
  for (const auto& [name, changes] : {std::pair("new", &comparison.added),
                                      {"gone", &comparison.gone},
                                      {"worse", &comparison.worse},
                                      {"better", &comparison.better}}) {
    write_changes(json.key(name), std::span(*changes).first(std::min(changes->size(), max_listed)));
    json.key(fmt::format("{}_count", name)).integer(changes->size());
  }
}

}  // namespace inquest
