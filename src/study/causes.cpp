#include "study/causes.h"

#include <algorithm>
#include <map>

#include "model/mechanism.h"
#include "study/statistics.h"
#include "study/tally.h"

namespace inquest {
namespace {

constexpr double significance = 0.05;
constexpr double least_odds_ratio = 2;
constexpr double tie_margin = 2;

struct Candidate {
  Index feature = 0;
  double p_adjusted = 1;
  double fit = 0;
  double share = 0;
};

/// A sum of tallies, less one, without the cost of forming it.
struct Controls {
  std::vector<const Tally*> added;
  const Tally* removed = nullptr;

  template <typename Get>
  double sum(const Get& get) const {
    double value = removed != nullptr ? -get(*removed) : 0;
    for (const Tally* part : added) value += get(*part);
    return std::max(value, 0.0);
  }
};

class Search {
 public:
  explicit Search(Cohort& cohort)
      : cohort_(cohort), population_(cohort.population), by_program_(population_.names.size()) {
    for (Index cluster = 0; cluster < population_.clusters.size(); ++cluster) {
      count_as_control(cluster, 1);
      if (!cohort.is_studied(cluster)) continue;
      const Cells cells = pointers_to(cohort.cells_of(cluster));
      open_[cluster] = {tally_cases(cells), tally_controls(cells)};
    }
  }

  std::vector<std::vector<Cause>> run() {
    std::vector<std::vector<Cause>> causes(population_.clusters.size());
    for (double explained = 0;; ++explained) {
      const double limit = significance * (explained + 1) / static_cast<double>(cohort_.studied_count());
      const auto cluster = clearest_cluster(limit);
      if (!cluster) return causes;
      causes[*cluster] = causes_of(*cluster, limit);
      open_.erase(*cluster);
      count_as_control(*cluster, -1);
      cohort_.peel(*cluster);
    }
  }

 private:
  struct Tallies {
    Tally as_cases;
    Tally as_controls;
  };

  Tally tally_cases(const Cells& cells) const {
    return tally(population_, cells, [&](const Cell& cell) { return cohort_.weight(cell); });
  }
  Tally tally_controls(const Cells& cells) const {
    return tally(population_, cells, [&](const Cell& cell) { return cohort_.control_weight(cell); });
  }

  void count_as_control(Index cluster, double sign) {
    std::map<Index, Cells> by_program;
    for (const Cell& cell : cohort_.cells_of(cluster)) by_program[cell.program].push_back(&cell);
    for (const auto& [program, cells] : by_program) by_program_[program].add(tally_controls(cells), sign);
  }

  /// The module that holds the site is bound to be there, so only its version can be a finding.
  bool is_trivial(Index cluster, Index feature) const {
    const Cluster& summary = population_.clusters[cluster];
    const Feature& f = population_.features[feature];
    return f.kind == Feature::Kind::module && is_local(summary.mechanism) && f.value == summary.site_module;
  }

  /// The features that pass, best fit first.
  std::vector<Candidate> test(Index cluster, const Tally& cases, const Controls& controls, double limit) const {
    const double control_total = controls.sum([](const Tally& t) { return t.total; });
    const double size = effective_size(cases.total, cases.witnesses, cases.sum_of_squares);
    const double control_size = effective_size(control_total, controls.sum([](const Tally& t) { return t.witnesses; }),
                                               controls.sum([](const Tally& t) { return t.sum_of_squares; }));
    std::vector<Candidate> passing;
    if (control_size < 0.5) return passing;
    for (const auto& [feature, count] : cases.features) {
      if (!count.hosts.is_full() || is_trivial(cluster, feature)) continue;
      const double share = std::min(count.weight / cases.total, 1.0);
      const double control_share =
          std::min(controls.sum([f = feature](const Tally& t) { return t.weight_of(f); }) / control_total, 1.0);
      const TwoByTwo table{share * size, (1 - share) * size, control_share * control_size,
                           (1 - control_share) * control_size};
      if (share <= control_share || table.odds_ratio() < least_odds_ratio) continue;
      const double p = table.fisher_p() * static_cast<double>(cohort_.testable_features());
      if (p <= limit) passing.push_back({feature, p, table.log_likelihood_ratio(), share});
    }
    std::sort(passing.begin(), passing.end(), [&](const Candidate& a, const Candidate& b) {
      return std::tie(b.fit, population_.features[a.feature]) < std::tie(a.fit, population_.features[b.feature]);
    });
    return passing;
  }

  std::vector<Candidate> test_cells(Index cluster, const Cells& cases, const Cells& controls, double limit) const {
    const Tally control_tally = tally_controls(controls);
    return test(cluster, tally_cases(cases), {{&control_tally}}, limit);
  }

  std::optional<Index> clearest_cluster(double limit) const {
    std::optional<Index> clearest;
    Candidate best;
    for (const auto& [cluster, tallies] : open_) {
      Controls controls{.removed = &tallies.as_controls};
      const std::vector<bool> comparable = cohort_.comparable_programs(cluster);
      for (Index program = 0; program < comparable.size(); ++program) {
        if (comparable[program]) controls.added.push_back(&by_program_[program]);
      }
      const std::vector<Candidate> passing = test(cluster, tallies.as_cases, controls, limit);
      if (passing.empty() ||
          (clearest && std::tie(passing.front().share, passing.front().fit) <= std::tie(best.share, best.fit)))
        continue;
      clearest = cluster;
      best = passing.front();
    }
    return clearest;
  }

  /// Keeps the candidates that fit about as well as the best, with the one that should lead first.
  void keep_ties(Index cluster, std::vector<Candidate>& candidates) const {
    const double least_fit = candidates.front().fit - tie_margin;
    std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.fit < least_fit; });
    const std::string& suspect = population_.clusters[cluster].suspect_module;
    const auto rank = [&](const Candidate& candidate) {
      const Feature& f = population_.features[candidate.feature];
      const bool pointed_at = f.kind != Feature::Kind::label && !suspect.empty() &&
                              (f.value == suspect || f.value.starts_with(suspect + "@"));
      return std::pair(!pointed_at, f.kind);
    };
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  }

  std::vector<Cause> causes_of(Index cluster, double limit) const {
    std::vector<Cause> causes;
    Cells cases = pointers_to(cohort_.cells_of(cluster));
    const Cells all_controls = cohort_.controls_of(cluster);
    Cells controls = all_controls;
    for (;;) {
      std::vector<Candidate> tied = test_cells(cluster, cases, controls, limit);
      if (tied.empty()) return causes;
      keep_ties(cluster, tied);
      Cause cause{.features = {tied.front().feature}, .p_adjusted = tied.front().p_adjusted, .controls = all_controls};
      const auto covers = [&](const Cell& cell) {
        return std::all_of(cause.features.begin(), cause.features.end(),
                           [&](Index feature) { return cohort_.has(cell, feature); });
      };
      std::vector<Candidate> inside =
          test_cells(cluster, select(cases, covers), select(controls, covers), significance);
      if (!inside.empty()) {
        keep_ties(cluster, inside);
        cause.features.push_back(inside.front().feature);
      }
      for (const Candidate& candidate : tied) {
        if (std::count(cause.features.begin(), cause.features.end(), candidate.feature) == 0)
          cause.ties.push_back(candidate.feature);
      }
      cases = select(cases, std::not_fn(covers));
      controls = select(controls, std::not_fn(covers));
      causes.push_back(std::move(cause));
    }
  }

  Cohort& cohort_;
  const Population& population_;
  std::vector<Tally> by_program_;
  /// The studied clusters that have no cause yet.
  std::map<Index, Tallies> open_;
};

}  // namespace

std::vector<std::vector<Cause>> find_causes(Cohort& cohort) {
  return Search(cohort).run();
}

}  // namespace inquest
