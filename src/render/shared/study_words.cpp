#include "render/shared/study_words.h"

#include <algorithm>
#include <cmath>

#include "base/short_name.h"
#include "base/text.h"
#include "signature/traits.h"

namespace inquest {
namespace {

bool is_long_hash(std::string_view version) {
  return version.size() >= 16 && std::ranges::all_of(version, is_hex_digit);
}

std::string_view whole_version(const Feature& build) {
  return std::string_view(build.value).substr(build.kind == Feature::Kind::label ? 0 : build.value.rfind('@') + 1);
}

}  // namespace

std::string about(double number) {
  return number < 10 ? fmt::format("{:.1f}", number) : with_commas(std::llround(std::min(number, 1e15)));
}

std::string ratio_in_words(double ratio) {
  if (ratio < 0.995) return ratio < 0.001 ? "0" : fmt::format("{:.2g}", ratio);
  const double unit = std::pow(10, std::floor(std::log10(std::max(ratio, 1.0))) - 1);
  return about(std::round(ratio / unit) * unit);
}

std::string interval_in_words(const Interval& interval) {
  return ratio_in_words(interval.low) + " to " + ratio_in_words(interval.high);
}

std::string percent(double share) {
  return share < 0.0995 ? fmt::format("{:.2g}%", share * 100) : fmt::format("{:.0f}%", share * 100);
}

std::string p_in_words(double p) {
  return p < 1e-300 ? "p < 1e-300" : fmt::format("p = {:.1g}", p);
}

std::string day_of(std::optional<Time> time) {
  return time ? format_time(*time).substr(0, 10) : "";
}

std::string minute_of(Time time) {
  std::string text = format_time(time).substr(0, 16);
  std::ranges::replace(text, 'T', ' ');
  return text + " UTC";
}

std::string version_in_words(const Feature& build) {
  // The start of a build id is enough to tell builds apart.
  const std::string_view version = whole_version(build);
  return std::string(is_long_hash(version) ? version.substr(0, 8) : version);
}

std::string feature_in_words(const Feature& feature) {
  if (feature.kind == Feature::Kind::trait)
    return feature.name == frame_trait ? feature.value + " on the stack" : feature.name + " = " + feature.value;
  if (feature.kind == Feature::Kind::label) return feature.name + " " + feature.value;
  if (feature.kind == Feature::Kind::module) return "module " + feature.value;
  return feature.value.substr(0, feature.value.rfind('@')) +
         (is_long_hash(whole_version(feature)) ? " build " : " version ") + version_in_words(feature);
}

std::string features_in_words(const std::vector<Feature>& features, std::size_t max_listed) {
  std::vector<std::string> words;
  std::ranges::transform(features, std::back_inserter(words), feature_in_words);
  return list_in_words(words, max_listed);
}

std::string whole_cluster_title(const Cluster& cluster) {
  if (cluster.id.starts_with(where_cluster_id)) return "the selected group";
  return cluster.mechanism + (cluster.site.empty() ? "" : " in " + cluster.site);
}

std::string cluster_title(const Cluster& cluster) {
  return whole_cluster_title({cluster.id, cluster.mechanism, short_name(cluster.site)});
}

}  // namespace inquest
