#include "study/builds/comparison.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/text.h"
#include "study/counts/statistics.h"
#include "study/hosts/weights.h"
#include "study/model/rate_model.h"

namespace inquest {
namespace {

/// A rate in the new release against the old.
struct Ratio {
  double value = 1;
  Interval interval;
  /// One-sided, in the direction of `value`.
  double p = 1;
};

class Comparer {
 public:
  Comparer(Controls& controls, Index old_release, Index new_release)
      : controls_(controls),
        cohort_(controls.cohort),
        old_(old_release),
        new_(new_release),
        hosts_(weigh_hosts(controls)) {
    const Denominators* fleet = cohort_.fleet;
    if (fleet == nullptr || !fleet->knows(old_) || !fleet->knows(new_)) return;
    const FeatureCounts& hours = controls.hours()->counts();
    if (hours.weight_of(old_) > 0 && hours.weight_of(new_) > 0) hours_ = of_both(*controls.hours());
  }

  ReleaseComparison run(const std::set<std::string>& seen_before, Warnings& warnings) {
    ReleaseComparison result{.basis = hours_ ? Basis::fleet : Basis::other_crashes};
    Cells all;
    std::vector<double> all_weights;
    std::vector<std::pair<Cells, std::vector<double>>> by_cluster(cohort_.cluster_count());
    for (Index cluster = 0; cluster < cohort_.cluster_count(); ++cluster) {
      by_cluster[cluster] = weighted_cells(cluster);
      std::ranges::copy(by_cluster[cluster].first, std::back_inserter(all));
      std::ranges::copy(by_cluster[cluster].second, std::back_inserter(all_weights));
    }
    result.old_release = side(all, old_);
    result.new_release = side(all, new_);
    if (!hours_) {
      warnings.push_back(why_no_hours());
    } else if (count_episodes(all) > 0) {
      const Ratio ratio = fit(all, all_weights, ComparedExposure::exact(hours_));
      result.rate_ratio = ratio.value;
      result.rate_ratio_interval = ratio.interval;
      result.outcome = ratio.interval.low > 1 && ratio.value >= thresholds::min_release_ratio ? ReleaseOutcome::worse
                       : ratio.interval.high < 1 && ratio.value <= 1 / thresholds::min_release_ratio
                           ? ReleaseOutcome::better
                           : ReleaseOutcome::no_clear_change;
    }
    for (Index cluster = 0; cluster < cohort_.cluster_count(); ++cluster) {
      const auto& [cells, weights] = by_cluster[cluster];
      if (!cells.empty()) compare_cluster(cluster, cells, weights, seen_before, result);
    }
    for (auto* list : {&result.added, &result.gone, &result.worse, &result.better})
      std::ranges::stable_sort(*list, std::greater(),
                               [](const ClusterChange& c) { return std::max(c.old_episodes, c.new_episodes); });
    return result;
  }

 private:
  bool has(Index label_set, Index module_set, Index release) const {
    return holds(cohort_, {release, release}, label_set, module_set);
  }
  bool has(const Cell& cell, Index release) const { return has(cell.label_set, cell.module_set, release); }

  std::shared_ptr<const Exposure> of_both(const Exposure& whole) const {
    std::vector<Exposure::Row> rows;
    std::ranges::copy_if(whole.rows(), std::back_inserter(rows), [&](const Exposure::Row& row) {
      return has(row.label_set, row.module_set, old_) || has(row.label_set, row.module_set, new_);
    });
    return std::make_shared<const Exposure>(cohort_, whole.basis(), std::move(rows));
  }

  std::string why_no_hours() const {
    const Feature& release = cohort_.population.features[new_];
    const std::string cause =
        release.is_code() ? "a fleet lists labels and not modules; compare a build label"
        : cohort_.fleet == nullptr
            ? fmt::format("give --fleet with a '{}' column, or have the hosts report", release.name)
            : fmt::format("the fleet has no hours for both values of '{}' that agree with the cases", release.name);
    return fmt::format(
        "there are no hours to divide by ({}), so the overall rate is unknown, and each cluster is compared only with "
        "the other crashes",
        cause);
  }

  /// A cluster's cells in either release. One bad host must not condemn a release, but a canary's few hosts must count
  /// in full, so an outlier is capped only if it stands out among the hosts of its own release.
  std::pair<Cells, std::vector<double>> weighted_cells(Index cluster) const {
    const Cells cells = pointers_to(cohort_.cells_of(cluster));
    std::vector<OutlierHost> outliers = hosts_.outliers[cluster];
    if (!outliers.empty()) {
      const HostTest test(controls_, cluster, cells, hosts_.dispersion);
      for (const Index release : {old_, new_}) {
        const Cells own = select(cells, [&](const Cell& cell) { return has(cell, release); });
        double share_of_peers = 0;
        for (const Index host : hosts_of(release)) share_of_peers += test.expected_share(host);
        for (const auto [host, episodes] : episodes_by_host(own)) {
          const auto outlier = std::ranges::find(outliers, host, &OutlierHost::host);
          if (outlier != outliers.end() && 2 * episodes > outlier->episodes &&
              !test.stands_out_among(share_of_peers, host, episodes, count_episodes(own)))
            outliers.erase(outlier);
        }
      }
    }
    const std::vector<double> weights = weigh_episodes(controls_, cluster, hosts_.dispersion, outliers);
    std::pair<Cells, std::vector<double>> kept;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!has(*cells[i], old_) && !has(*cells[i], new_)) continue;
      kept.first.push_back(cells[i]);
      kept.second.push_back(weights[i]);
    }
    return kept;
  }

  /// The hosts that ran a release, by the fleet or by their crashes.
  const std::set<Index>& hosts_of(Index release) const {
    const auto [entry, is_new] = hosts_by_release_.try_emplace(release);
    if (!is_new) return entry->second;
    for (const Cell& cell : cohort_.population.cells) {
      if (has(cell, release)) entry->second.insert(cell.host);
    }
    for (const Exposure::Row& row : hours_ ? std::span(hours_->rows()) : std::span<const Exposure::Row>()) {
      if (has(row.label_set, row.module_set, release)) entry->second.insert(row.host);
    }
    return entry->second;
  }

  ReleaseSide side(const Cells& cells, Index release) const {
    ReleaseSide counts{.feature = cohort_.population.features[release], .hosts = hosts_of(release).size()};
    for (const Cell* cell : cells) {
      counts.cases += has(*cell, release) ? cell->cases : 0;
      counts.episodes += has(*cell, release) ? cell->episodes : 0;
    }
    if (hours_) counts.hours = hours_->counts().weight_of(release);
    return counts;
  }

  Ratio fit(const Cells& cells, std::span<const double> weights, const ComparedExposure& reference) const {
    const Terms terms = {{.conditions = {{new_, new_}}}};
    const auto make_model = [&](const Dispersion& dispersion) {
      return std::make_unique<RateModel>(cohort_, Table(cohort_, cells, weights, reference, {}), dispersion,
                                         [](Index) { return false; });
    };
    std::unique_ptr<RateModel> model = make_model({hosts_.dispersion.variance});
    const Dispersion own = own_dispersion(model->by_host(terms), model->dispersion, Repeats::as_given);
    if (own != model->dispersion) model = make_model(own);
    const double gain = model->log_likelihood(terms) - model->log_likelihood({});
    return {model->ratio(terms, 0), model->interval(terms, 0), p_of_gain(gain, model->fit(terms).effects[0])};
  }

  void compare_cluster(Index cluster, const Cells& cells, std::span<const double> weights,
                       const std::set<std::string>& seen_before, ReleaseComparison& result) const {
    const ReleaseSide before = side(cells, old_);
    const ReleaseSide after = side(cells, new_);
    ClusterChange change{cohort_.population.clusters[cluster], before.cases, after.cases, before.episodes,
                         after.episodes};
    if (before.cases == 0 && !seen_before.contains(change.cluster.id)) {
      result.added.push_back(std::move(change));
      return;
    }
    // What each release is expected to have, up to a common factor.
    const double old_size = hours_ ? *before.hours : static_cast<double>(result.old_release.episodes - before.episodes);
    const double new_size = hours_ ? *after.hours : static_cast<double>(result.new_release.episodes - after.episodes);
    if (old_size + new_size <= 0) return;
    const auto episodes = static_cast<double>(before.episodes + after.episodes);
    const double new_share = new_size / (old_size + new_size);
    if (after.cases == 0) {
      if (binomial_tail(episodes, episodes, 1 - new_share) <= thresholds::significance)
        result.gone.push_back(std::move(change));
      return;
    }
    const double limit = thresholds::compare_limit / cohort_.studied_count();
    if (binomial_fit(static_cast<double>(after.episodes), episodes, new_share) <
        -std::log(limit) - thresholds::screen_margin)
      return;

    ComparedExposure reference = hours_ ? ComparedExposure::exact(hours_) : Baseline(controls_, cluster).crashes();
    if (!hours_) {
      if (reference.size < thresholds::min_episodes) return;
      const std::shared_ptr<const Exposure> both = of_both(*reference.exposure);
      double others = 0;
      for (const Exposure::Row& row : both->rows()) others += row.cell->cluster == cluster ? 0 : row.weight;
      if (others <= 0) return;
      reference = {both, cluster, reference.own_scale, others, reference.size * others / reference.total};
    }
    const Ratio ratio = fit(cells, weights, reference);
    if (ratio.p > limit || std::max(ratio.value, 1 / ratio.value) < thresholds::min_ratio) return;
    change.rate_ratio = ratio.value;
    change.rate_ratio_interval = ratio.interval;
    (ratio.value > 1 ? result.worse : result.better).push_back(std::move(change));
  }

  const Controls& controls_;
  const Cohort& cohort_;
  Index old_;
  Index new_;
  HostEffects hosts_;
  /// Null unless the fleet has hours for both releases.
  std::shared_ptr<const Exposure> hours_;
  mutable std::map<Index, std::set<Index>> hosts_by_release_;
};

}  // namespace

ReleaseComparison compare_releases(Controls& controls, Index old_release, Index new_release,
                                   const std::set<std::string>& seen_before, Warnings& warnings) {
  return Comparer(controls, old_release, new_release).run(seen_before, warnings);
}

std::set<std::string> clusters_seen_before(const Cohort& cohort, Index old_release, Index new_release) {
  const Population& population = cohort.population;
  const Feature& release = population.features[new_release];
  const std::optional<Period>& life = cohort.builds.life_of(new_release);
  const BuildSeries* series = cohort.builds.series_of(new_release);
  std::vector<bool> is_a_value(population.features.size());
  for (Index feature = 0; feature < population.features.size(); ++feature)
    is_a_value[feature] = are_of_one_series(population.features[feature], release);

  const auto is_before = [&](const Cell& cell) {
    for (const Index feature : population.feature_sets[release.is_code() ? cell.module_set : cell.label_set]) {
      if (feature == old_release || feature == new_release) return feature == old_release;
      if (is_a_value[feature] && series != nullptr && cohort.builds.series_of(feature) == series)
        return cohort.builds.rank_of(feature) < cohort.builds.rank_of(new_release);
    }
    return life && cell.first != no_time && cell.first < life->from;
  };
  std::set<std::string> seen;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (std::ranges::any_of(cohort.cells_of(cluster), is_before)) seen.insert(population.clusters[cluster].id);
  }
  return seen;
}

}  // namespace inquest
