#include "study/builds/build_rates.h"

#include <algorithm>
#include <cmath>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// More points than this cannot be told apart in a chart, so neighbouring builds are then summed.
constexpr std::size_t max_points = 120;

FeatureCounts count_raw(const Cohort& cohort, Index cluster) {
  return cohort.tallier().exposures(pointers_to(cohort.cells_of(cluster)), [](const Cell& cell) { return cell.cases; });
}

/// The index of one of the counted features.
std::optional<Index> index_among(const Cohort& cohort, const FeatureCounts& counts, const Feature& feature) {
  for (const FeatureCounts::Count& count : counts.features) {
    if (cohort.population.features[count.feature] == feature) return count.feature;
  }
  return std::nullopt;
}

/// Byar's approximation to the 95% interval of a Poisson mean.
Interval poisson_interval(double count) {
  const auto bound = [](double n, double z) { return n * std::pow(1 - 1 / (9 * n) + z / (3 * std::sqrt(n)), 3); };
  return {count > 0 ? bound(count, -z_95) : 0, bound(count + 1, z_95)};
}

}  // namespace

void place_in_builds(const Cohort& cohort, Index cluster, ClusterStudy& entry) {
  const auto finding = std::ranges::find_if(entry.findings, [](const Finding& f) { return f.builds.has_value(); });
  if (finding == entry.findings.end()) return;
  const FeatureCounts cases = count_raw(cohort, cluster);
  const std::optional<Index> first = index_among(cohort, cases, finding->builds->first);
  if (!first) return;
  const std::vector<Index>& builds = cohort.builds.series_of(*first)->builds;
  const auto is_seen = [&](Index build) { return cases.weight_of(build) > 0; };
  const Feature& oldest = cohort.population.features[*std::ranges::find_if(builds, is_seen)];
  const Feature& newest = cohort.population.features[*std::find_if(builds.rbegin(), builds.rend(), is_seen)];
  for (const Finding& each : entry.findings) {
    if (!each.builds) continue;
    const BuildRange& range = *each.builds;
    // Users know a build by its label, where that ties with a module's version.
    const auto as_label = [&](const Feature& build) {
      const auto label = std::ranges::find_if(each.ties, [&](const Feature& tie) {
        return tie.kind == Feature::Kind::label && is_build(tie) && tie.value == version_of(range.first);
      });
      return label == each.ties.end() ? build : Feature{label->kind, label->name, std::string(version_of(build))};
    };
    if (range.first == oldest && (range.has_start || range.is_rolling))
      entry.introduced = {as_label(oldest), range.has_start ? std::optional(as_label(range.earliest)) : std::nullopt};
    if (range.last == newest && range.has_end) entry.last_seen_in = {as_label(newest), as_label(range.latest)};
  }
}

const BuildSeries* main_series(const Cohort& cohort, const FeatureCounts& cases) {
  std::map<const BuildSeries*, double> covered;
  for (const FeatureCounts::Count& count : cases.features) {
    if (const BuildSeries* series = cohort.builds.series_of(count.feature)) covered[series] += count.weight;
  }
  const auto rank = [&](const BuildSeries* series) {
    const Feature& build = cohort.population.features[series->builds.front()];
    const bool is_program = build.is_code() && std::ranges::any_of(cohort.by_program(), [&](const auto& program) {
                              return build.value.starts_with(cohort.population.names[program.first] + "@");
                            });
    return std::tuple(!build.is_code(), is_program, series->builds.size());
  };
  const BuildSeries* best = nullptr;
  for (const auto& [series, weight] : covered) {
    if (weight > thresholds::bulk * cases.total && (best == nullptr || rank(series) > rank(best))) best = series;
  }
  return best != nullptr && (std::get<0>(rank(best)) || std::get<1>(rank(best))) ? best : nullptr;
}

std::optional<BuildRates> rates_by_build(const Baseline& baseline, const std::vector<Finding>& findings) {
  const Cohort& cohort = baseline.cohort;
  const FeatureCounts& cases = baseline.cases();
  const auto finding = std::ranges::find_if(findings, [](const Finding& f) { return f.builds.has_value(); });
  const auto named = finding == findings.end() ? std::nullopt : index_among(cohort, cases, finding->builds->first);
  const BuildSeries* series = named ? cohort.builds.series_of(*named) : main_series(cohort, cases);
  if (series == nullptr) return std::nullopt;
  const bool by_hours = baseline.is_by_hours(series->builds.front());
  if (!by_hours && baseline.crashes().size < thresholds::enough_controls) return std::nullopt;

  const FeatureCounts episodes = cohort.tallier().exposures(baseline.cells, episodes_of);
  std::vector<std::pair<Index, double>> shares;
  for (const Index build : series->builds) {
    const double share = baseline.expected_share(build).value_or(0);
    if (share > 1e-12 || episodes.weight_of(build) > 0) shares.emplace_back(build, share);
  }
  if (shares.size() < 2) return std::nullopt;
  BuildRates rates{.basis = by_hours ? Basis::fleet : Basis::other_crashes};
  const std::size_t step = (shares.size() + max_points - 1) / max_points;
  for (std::size_t first = 0; first < shares.size(); first += step) {
    const auto members = std::span(shares).subspan(first, std::min(step, shares.size() - first));
    double observed = 0;
    double expected = 0;
    for (const auto& [build, share] : members) {
      observed += episodes.weight_of(build);
      expected += share * episodes.total;
    }
    BuildRates::Point& point = rates.points.emplace_back(
        BuildRates::Point{cohort.population.features[members.front().first],
                          cohort.population.features[members.back().first], static_cast<std::uint64_t>(observed)});
    if (expected <= 1e-9) continue;
    const Interval interval = poisson_interval(observed);
    point.relative_rate = observed / expected;
    point.interval = {interval.low / expected, interval.high / expected};
  }
  return rates;
}

}  // namespace inquest
