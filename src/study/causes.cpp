#include "study/causes.h"

#include <algorithm>
#include <map>
#include <set>

#include "study/baseline.h"
#include "study/contemporaries.h"
#include "study/pairs.h"
#include "study/statistics.h"

namespace inquest {
namespace {

constexpr double tie_margin = 2;
constexpr double pair_limit = 0.02;

class Search {
 public:
  Search(Cohort& cohort, const std::map<Index, Period>& busy)
      : cohort_(cohort), population_(cohort.population), busy_(busy) {
    for (Index cluster = 0; cluster < population_.clusters.size(); ++cluster) {
      if (cohort.is_studied(cluster)) open_[cluster] = cohort.tally_cases(pointers_to(cohort.cells_of(cluster)));
    }
  }

  void run(const CauseVisitor& visit) {
    for (double explained = 0;; ++explained) {
      const double limit = significance * (explained + 1) / cohort_.studied_count();
      // Retesting every cluster each time one is explained would take quadratic time.
      auto cluster = clearest_of_shortlist(limit);
      if (!cluster) {
        make_shortlist(std::min(significance, 2 * limit));
        cluster = clearest_of_shortlist(limit);
      }
      if (!cluster) return;
      visit(*cluster, causes_of(*cluster, limit));
      open_.erase(*cluster);
      shortlist_.erase(*cluster);
      cohort_.peel(*cluster);
    }
  }

 private:
  std::vector<Excess> test(Index cluster, const Baseline& baseline, const FeatureCounts& cases, double limit) const {
    std::vector<Excess> passing = baseline.test(cases, limit);
    if (const auto busy = busy_.find(cluster); busy != busy_.end() && !passing.empty()) {
      const Contemporaries& others = contemporaries_.try_emplace(cluster, cohort_, cluster, busy->second).first->second;
      std::erase_if(passing, [&](const Excess& excess) { return !others.bear_out(excess, cases.effective_size()); });
    }
    return passing;
  }

  /// The significant features of a whole unexplained cluster, best fit first.
  std::vector<Excess> test_whole(Index cluster, double limit) const {
    const Baseline baseline(cohort_, cluster);
    std::vector<Excess> passing = test(cluster, baseline, open_.at(cluster), limit);
    if (std::ranges::any_of(passing, [](const Excess& excess) { return excess.share > 1 - 1e-9; })) return passing;
    const auto pair = find_rare_pair(cohort_, cluster, baseline, open_.at(cluster), limit);
    return pair && (passing.empty() || pair->fit > passing.front().fit) ? std::vector{*pair} : passing;
  }

  void make_shortlist(double limit) {
    shortlist_.clear();
    for (const auto& [cluster, tally] : open_) {
      if (!test_whole(cluster, limit).empty()) shortlist_.insert(cluster);
    }
  }

  std::optional<Index> clearest_of_shortlist(double limit) const {
    std::optional<Index> clearest;
    Excess best;
    for (const Index cluster : shortlist_) {
      const std::vector<Excess> passing = test_whole(cluster, limit);
      if (passing.empty() ||
          (clearest && std::tie(passing.front().share, passing.front().fit) <= std::tie(best.share, best.fit)))
        continue;
      clearest = cluster;
      best = passing.front();
    }
    return clearest;
  }

  /// Keeps the candidates that fit about as well as the best, and puts the one to report first.
  void keep_ties(Index cluster, std::vector<Excess>& candidates) const {
    const double min_fit = candidates.front().fit - tie_margin;
    std::erase_if(candidates, [&](const Excess& candidate) { return candidate.fit < min_fit; });
    const std::string& suspect = population_.clusters[cluster].suspect_module;
    const auto rank = [&](const Excess& candidate) {
      const Feature& f = population_.features[candidate.feature];
      const bool pointed_at =
          f.is_code() && !suspect.empty() && (f.value == suspect || f.value.starts_with(suspect + "@"));
      return std::pair(!pointed_at, f.kind);
    };
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](const Excess& a, const Excess& b) { return rank(a) < rank(b); });
  }

  /// The best candidate, paired with a second feature if it needs one, and its fit.
  std::pair<Cause, double> best_cause(Index cluster, const Cells& cases, std::vector<Excess> tied,
                                      const std::vector<std::vector<Index>>& found) const {
    keep_ties(cluster, tied);
    Excess lead = tied.front();
    Cause cause{.features = {lead.feature}, .p_adjusted = lead.p_adjusted};
    if (lead.partner) {
      cause.features.push_back(*lead.partner);
      return {cause, lead.fit};
    }
    std::vector<Excess> inside =
        test(cluster, Baseline(cohort_, cluster, cause.features, found),
             cohort_.tally_cases(select(cases, has_all(population_, cause.features))), pair_limit);
    if (!inside.empty()) {
      keep_ties(cluster, inside);
      cause.features.push_back(inside.front().feature);
      lead.by_fleet = lead.by_fleet && inside.front().by_fleet;
      lead.fit += inside.front().fit;
    }
    if (lead.by_fleet) cause.fleet_share = share_of_fleet(cause.features);
    tied.insert(tied.end(), inside.begin(), inside.end());
    for (const Excess& other : tied) {
      if (std::ranges::count(cause.features, other.feature) + std::ranges::count(cause.ties, other.feature) == 0)
        cause.ties.push_back(other.feature);
    }
    return {cause, lead.fit};
  }

  std::vector<Cause> causes_of(Index cluster, double limit) const {
    std::vector<Cause> causes;
    std::vector<std::vector<Index>> found;
    Cells cases = pointers_to(cohort_.cells_of(cluster));
    for (;;) {
      if (cases.empty()) return causes;
      std::vector<Excess> passing =
          found.empty() ? test_whole(cluster, limit)
                        : test(cluster, Baseline(cohort_, cluster, {}, found), cohort_.tally_cases(cases), limit);
      if (passing.empty()) return causes;
      auto best = best_cause(cluster, cases, passing, found);
      // A label that marks where two features overlap can fit better than either of them, but each covers more cases.
      std::erase_if(passing, [most = passing.front().share](const Excess& other) { return other.share <= most; });
      if (!passing.empty()) {
        auto wider = best_cause(cluster, cases, passing, found);
        if (wider.first.features.size() > 1 && wider.second > best.second + tie_margin) best = std::move(wider);
      }
      cases = select(cases, std::not_fn(has_all(population_, best.first.features)));
      found.push_back(best.first.features);
      causes.push_back(std::move(best.first));
    }
  }

  double share_of_fleet(const std::vector<Index>& features) const {
    const Denominators& fleet = *cohort_.fleet;
    const double first = fleet.shares.at(features.front());
    if (features.size() == 1) return first;
    const auto has_first = [&](const auto& labels) { return std::ranges::binary_search(labels, features.front()); };
    return first * fleet.shares_among(population_, has_first)[features.back()];
  }

  Cohort& cohort_;
  const Population& population_;
  const std::map<Index, Period>& busy_;
  mutable std::map<Index, Contemporaries> contemporaries_;
  /// The studied clusters that have no cause yet.
  std::map<Index, FeatureCounts> open_;
  std::set<Index> shortlist_;
};

}  // namespace

void find_causes(Cohort& cohort, const std::map<Index, Period>& busy, const CauseVisitor& visit) {
  Search(cohort, busy).run(visit);
}

}  // namespace inquest
