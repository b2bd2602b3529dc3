#include "study/exposure/controls.h"

#include <algorithm>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

FeatureCounts count_labels(const Cohort& cohort, const std::vector<Index>& programs) {
  for (const auto& [program, cells] : cohort.by_program()) {
    if (!programs.empty() && !std::ranges::binary_search(programs, program)) continue;
    // Each pair of a cluster and a host counts once.
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i == 0 || cells[i]->host != cells[i - 1]->host || cells[i]->cluster != cells[i - 1]->cluster)
        cohort.tallier().add(cells[i]->label_set, 0, cells[i]->host, 1);
    }
  }
  return cohort.tallier().take();
}

}  // namespace

Controls::Controls(const Cohort& cases) : cohort(cases) {
  std::vector<double> weights;
  weights.reserve(cohort.population.cells.size());
  for (const Cell& cell : cohort.population.cells) weights.push_back(cell.episodes);
  set_weights(std::move(weights));
  if (cohort.fleet != nullptr) hours_ = std::make_shared<const Exposure>(Exposure::of_hours(cohort));

  double all = 0;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) all += load(cluster);
  for (const auto& [program, cells] : cohort.by_program()) {
    double& share = program_shares_[program];
    for (const Cell* cell : cells) share += control_weight(*cell) / all;
  }
}

void Controls::set_weights(std::vector<double> weights) {
  weights_ = std::move(weights);
  totals_.assign(cohort.cluster_count(), 0);
  for (const Cell& cell : cohort.population.cells) totals_[cell.cluster] += weight(cell);
  std::vector<double> sizes;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (cohort.is_studied(cluster)) sizes.push_back(totals_[cluster]);
  }
  std::ranges::sort(sizes);
  const double largest = std::max(thresholds::small_cluster, sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2]);
  scales_.clear();
  for (const double total : totals_) scales_.push_back(total > largest ? largest / total : 1);
  peel({});
}

void Controls::peel(const std::vector<Index>& clusters) {
  for (const Index cluster : clusters) scales_[cluster] = 0;
  cache_.clear();
  cached_rows_ = 0;
}

std::shared_ptr<const Exposure> Controls::crashes(const std::vector<Index>& programs) const {
  if (const auto known = cache_.find(programs); known != cache_.end()) return known->second;
  // Clusters can span very many different sets of programs.
  constexpr std::size_t max_copies = 4;
  if (cached_rows_ > max_copies * weights_.size()) {
    std::erase_if(cache_, [](const auto& entry) { return entry.first.size() > 1; });
    cached_rows_ = 0;
  }
  std::vector<Exposure::Row> rows;
  if (programs.empty()) rows.reserve(weights_.size());
  for (const auto& [program, cells] : cohort.by_program()) {
    if (!programs.empty() && !std::ranges::binary_search(programs, program)) continue;
    for (const Cell* cell : cells) {
      if (const double weight = control_weight(*cell); weight > 0)
        rows.push_back({nullptr, cell, cell->host, cell->label_set, cell->module_set, weight});
    }
  }
  cached_rows_ += rows.size();
  return cache_[programs] = std::make_shared<const Exposure>(cohort, Basis::other_crashes, std::move(rows));
}

bool Controls::is_whole_fleet(const std::vector<Index>& programs) const {
  double share = 0;
  for (const Index program : programs) share += program_shares_.contains(program) ? program_shares_.at(program) : 0;
  return programs.empty() || share >= thresholds::whole_fleet;
}

bool Controls::have_hosts_of_their_own(const std::vector<Index>& programs) const {
  if (!all_labels_) all_labels_ = count_labels(cohort, {});
  const FeatureCounts ours = count_labels(cohort, programs);
  const double others = all_labels_->total - ours.total;
  return std::ranges::any_of(ours.features, [&](const FeatureCounts::Count& label) {
    if (!cohort.fleet->knows(label.feature) || label.weight <= thresholds::own_label_share * ours.total) return false;
    const double share = hours_->counts().share_of(label.feature);
    const double with = all_labels_->weight_of(label.feature) - label.weight;
    return with < others * share * thresholds::own_label_elsewhere &&
           binomial_fit(with, others, share) > thresholds::own_label_gain;
  });
}

}  // namespace inquest
