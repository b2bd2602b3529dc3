#include "study/mixtures/mixtures.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <map>
#include "signature/traits.h"
#include "study/counts/statistics.h"
#include "study/exposure/baseline.h"
#include "study/hosts/outliers.h"

namespace inquest {
namespace {

using thresholds::min_coverage;
using thresholds::min_episodes;
using thresholds::min_hosts;

/// A way to cut some cells in two.
struct Cut {
  Index trait = 0;
  Cells with;
  Cells without;
};

/// One side of a cut, against the other.
struct Sides {
  const Cells& cells;
  WeightSums ours;
  WeightSums theirs;
};

class Splitter {
 public:
  Splitter(const Controls& controls, Index cluster, const Dispersion& dispersion)
      : controls_(controls),
        cohort_(controls.cohort),
        population_(cohort_.population),
        cluster_(cluster),
        dispersion_(dispersion) {}

  std::optional<Cut> best_cut(const Cells& cells) {
    const std::vector<Index> traits = candidates(cells);
    if (traits.empty()) return std::nullopt;
    tests_ = static_cast<double>(traits.size());
    whole_ = cohort_.tallier().exposures(cells, episodes_of);
    whole_size_ = sum_weights(cells, episodes_of).effective_size();
    by_host_ = episodes_by_host(cells);
    std::erase_if(by_host_, [](const HostEpisodes& count) { return count.episodes < min_episodes; });
    std::optional<Cut> best;
    best_fit_ = 0;
    for (const Index trait : traits) {
      Cut cut{.trait = trait};
      for (const Cell* cell : cells) (has_feature(population_, *cell, trait) ? cut.with : cut.without).push_back(cell);
      const double before = best_fit_;
      weigh(cut);
      if (best_fit_ > before) best = std::move(cut);
    }
    return best;
  }

 private:
  /// Dumps and each kind of log measure different things, so a cut must divide the cases of one source.
  Cells of_commonest_source(const Cells& cells) const {
    if (population_.clusters[cluster_].cases_from_logs == 0) return cells;
    std::map<std::optional<Index>, Cells> by_source;
    for (const Cell* cell : cells) by_source[trait_named(population_, *cell, reporter_trait)].push_back(cell);
    const auto episodes = [](const auto& source) { return count_episodes(source.second); };
    return by_source.empty() ? cells : std::ranges::max_element(by_source, {}, episodes)->second;
  }

  /// One trait for each distinct way to cut, the most even first. The origin is preferred to another
  /// measurement, and that to a frame.
  std::vector<Index> candidates(const Cells& cells) const {
    FeatureCounts tally = cohort_.tallier().traits(of_commonest_source(cells), episodes_of);
    const auto smaller_side = [&](const FeatureCounts::Count& count) {
      return std::min(count.weight, tally.total - count.weight);
    };
    std::erase_if(tally.features, [&](const auto& count) { return smaller_side(count) < min_episodes; });
    if (tally.features.empty()) return {};
    std::ranges::stable_sort(tally.features, {}, [&](const FeatureCounts::Count& count) {
      const std::string& name = population_.features[count.feature].name;
      return std::tuple(-smaller_side(count), name != origin_trait, name == frame_trait);
    });
    std::set<Index> sets;
    for (const Cell* cell : cells) sets.insert(cell->trait_set);
    std::set<std::vector<bool>> seen;
    std::vector<Index> traits;
    for (const FeatureCounts::Count& count : tally.features) {
      std::vector<bool> pattern;
      pattern.reserve(sets.size());
      for (const Index set : sets)
        pattern.push_back(std::ranges::binary_search(population_.feature_sets[set], count.feature));
      if (pattern.front()) pattern.flip();
      if (seen.insert(std::move(pattern)).second) traits.push_back(count.feature);
      if (traits.size() == thresholds::max_traits) break;
    }
    return traits;
  }

  void weigh(const Cut& cut) {
    const bool with_is_smaller = cut.with.size() < cut.without.size();
    const Cells& smaller = with_is_smaller ? cut.with : cut.without;
    const Cells& larger = with_is_smaller ? cut.without : cut.with;
    const FeatureCounts tally = cohort_.tallier().exposures(smaller, episodes_of);
    const Sides small{smaller, sum_weights(smaller, episodes_of), sum_weights(larger, episodes_of)};
    const Sides large{larger, small.theirs, small.ours};
    auto own = tally.features.begin();
    for (const FeatureCounts::Count& count : whole_.features) {
      const double in_smaller = own != tally.features.end() && own->feature == count.feature ? (own++)->weight : 0;
      if (count.hosts < min_hosts) continue;
      weigh_feature(count.feature, small, in_smaller, count.weight - in_smaller);
      weigh_feature(count.feature, large, count.weight - in_smaller, in_smaller);
    }
    for (const auto& [host, episodes] : by_host_) {
      if (static_cast<double>(episodes) < min_coverage * small.ours.total) continue;
      const auto in_smaller =
          static_cast<double>(count_episodes(select(smaller, [h = host](const Cell& cell) { return cell.host == h; })));
      weigh_host(host, small, in_smaller, static_cast<double>(episodes) - in_smaller);
      weigh_host(host, large, static_cast<double>(episodes) - in_smaller, in_smaller);
    }
  }

  /// The table of episodes, if it beats the best so far and is significant after `tests` tests.
  std::optional<TwoByTwo> contender(const Sides& sides, double ours, double theirs, double tests) const {
    const TwoByTwo table{ours, sides.ours.total - ours, theirs, sides.theirs.total - theirs};
    if (ours < min_coverage * sides.ours.total || ours * sides.theirs.total <= theirs * sides.ours.total ||
        table.chi_squared() < thresholds::min_split_chi_squared ||
        table.odds_ratio() < thresholds::min_split_odds_ratio || table.log_likelihood_ratio() <= best_fit_ ||
        table.fisher_p() * tests > limit())
      return std::nullopt;
    return table;
  }

  double limit() const { return thresholds::significance / cohort_.studied_count(); }

  void weigh_host(Index host, const Sides& sides, double ours, double theirs) {
    const auto table = contender(sides, ours, theirs, tests_ * static_cast<double>(by_host_.size()));
    if (table && std::ranges::count(HostTest(controls_, cluster_, sides.cells, dispersion_).outliers(), host,
                                    &OutlierHost::host) > 0)
      best_fit_ = table->log_likelihood_ratio();
  }

  void weigh_feature(Index feature, const Sides& sides, double ours, double theirs) {
    const double tests = tests_ * cohort_.testable_features();
    const auto table = contender(sides, ours, theirs, tests);
    if (!table || sides.ours.witnesses < min_hosts) return;
    if (!baseline_) baseline_.emplace(controls_, cluster_);
    const double share = ours / sides.ours.total;
    const double other_share = theirs / sides.theirs.total;
    const double size = sides.ours.effective_size();
    const double other_size = sides.theirs.effective_size();
    // A host may always crash in the same way, so the link must also hold when hosts are counted instead of episodes,
    // either alone or together with the baseline.
    const double p =
        TwoByTwo{share * size, (1 - share) * size, other_share * other_size, (1 - other_share) * other_size}.fisher_p();
    const bool holds =
        p * tests <= limit() || (p <= thresholds::split_by_hosts_limit && stands_out(feature, share, size));
    if (holds && !merely_mirrors(feature, other_share)) best_fit_ = table->log_likelihood_ratio();
  }

  /// Whether a part has more of the feature than the fleet or other crashes do.
  bool stands_out(Index feature, double share, double size) const {
    const auto expected = baseline_->expected_share(feature);
    return expected && baseline_->chance_of(share * size, size, *expected, baseline_->is_by_hours(feature)) *
                               cohort_.testable_features() <=
                           limit();
  }

  /// If a build renames a function, one bug gets two signatures. The new signature then replaces the old one, and
  /// the crash rate does not rise.
  bool merely_mirrors(Index feature, double other_share) const {
    const auto expected = baseline_->expected_share(feature);
    if (!expected) return other_share == 0;
    if (other_share > *expected * thresholds::replaced_share) return false;
    const double controls = baseline_->is_by_hours(feature) ? 0 : 1 / baseline_->crashes().size;
    const double error = std::sqrt(*expected * (1 - *expected) * (1 / whole_size_ + controls));
    return whole_.share_of(feature) < *expected + thresholds::replaced_errors * error;
  }

  const Controls& controls_;
  const Cohort& cohort_;
  const Population& population_;
  Index cluster_;
  Dispersion dispersion_;
  std::optional<Baseline> baseline_;
  /// These describe the cells that are being split.
  FeatureCounts whole_;
  double whole_size_ = 0;
  std::vector<HostEpisodes> by_host_;
  double tests_ = 1;
  double best_fit_ = 0;
};

}  // namespace

std::vector<Part> split_mixture(const Controls& controls, Index cluster, const Dispersion& dispersion) {
  const Cohort& cohort = controls.cohort;
  Splitter splitter(controls, cluster, dispersion);
  std::vector<Part> parts = {
      {.cells = select(pointers_to(cohort.cells_of(cluster)), [](const Cell& cell) { return cell.episodes > 0; })}};
  for (std::size_t i = 0; i < parts.size() && parts.size() < thresholds::max_parts;) {
    auto cut = splitter.best_cut(parts[i].cells);
    if (!cut) {
      ++i;
      continue;
    }
    const Feature& trait = cohort.population.features[cut->trait];
    Part rest{std::move(cut->without), parts[i].defined_by};
    rest.defined_by.push_back({trait, false});
    parts[i].cells = std::move(cut->with);
    parts[i].defined_by.push_back({trait, true});
    parts.push_back(std::move(rest));
  }
  if (parts.size() == 1) return {};
  std::ranges::stable_sort(parts, std::greater(), [](const Part& part) { return count_episodes(part.cells); });
  return parts;
}

}  // namespace inquest
