#include "study/model/selection.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace inquest {
namespace {

using thresholds::tie_margin;

bool is_single(const Term& term) {
  return term.kind == Term::Kind::cause && term.conditions.size() == 1;
}

/// Features that always go together, such as a module and its only version, need only one fit.
std::vector<Candidate> distinct(const std::vector<Candidate>& candidates, std::size_t most) {
  std::vector<Candidate> kept;
  for (const Candidate& next : candidates) {
    if (kept.size() == most) break;
    const bool is_twin = std::ranges::any_of(kept, [&](const Candidate& other) {
      return std::abs(other.sums.cases - next.sums.cases) <= 1e-9 * next.sums.cases &&
             std::abs(other.sums.exposure - next.sums.exposure) <= 1e-9 * next.sums.exposure;
    });
    if (!is_twin) kept.push_back(next);
  }
  return kept;
}

class Stepwise {
 public:
  Stepwise(RateModel& model, Terms start, const Limits& limits)
      : model_(model), cohort_(model.cohort), limits_(limits), terms_(std::move(start)) {}

  Terms run() && {
    // Steps can undo each other, so each set of terms is visited only once.
    std::set<Terms> visited;
    while (terms_.size() < thresholds::max_terms && visited.size() < 2 * thresholds::max_terms &&
           visited.insert(terms_).second) {
      const std::optional<Term> single = best_single();
      const std::optional<Term> pair = best_pair(single);
      if (!single && !pair) break;
      terms_.push_back(pair ? *pair : *single);
      if (!pair && !join_ranges() && !join_as_pair()) add_overlaps();
      drop_needless();
    }
    return without_weak_causes(model_, std::move(terms_));
  }

 private:
  double limit() const { return has_causes(terms_) ? limits_.later : limits_.first; }

  double gain_from(const Term& term) const {
    return model_.log_likelihood(with(terms_, term)) - model_.log_likelihood(terms_);
  }

  bool passes(const Term& term) const {
    const Terms fuller = with(terms_, term);
    return model_.ratio(fuller, terms_.size()) >= thresholds::min_entry_ratio &&
           p_adjusted(model_, fuller, terms_.size(), limit()) <= limit() &&
           holds_against_time(model_, term, gain_from(term));
  }

  bool is_eligible(const Term& term) const {
    return std::ranges::count(terms_, term) == 0 && model_.cover(term).hosts >= thresholds::min_hosts;
  }

  std::optional<Term> best_single() const {
    const Crosstab& crosstab = model_.crosstab(terms_);
    std::optional<Term> best;
    double best_merit = 0;
    for (const Candidate& candidate : distinct(crosstab.candidates(), thresholds::max_fits)) {
      // A quick score is seldom below the exact one, so the rest cannot do better.
      if (best && candidate.merit < best_merit) break;
      const Term term{.conditions = {candidate.condition}};
      if (!could_pass(candidate, crosstab.cases(), tests_for(cohort_, term, terms_), limit()) || !is_eligible(term))
        continue;
      const double merit = gain_from(term) - std::log(multiplicity(cohort_, candidate.condition));
      if ((best && merit <= best_merit + 1e-6) || !passes(term)) continue;
      best = term;
      best_merit = merit;
    }
    return best;
  }

  /// A range of builds comes first in a pair, and a pair has at most one.
  std::optional<Term> pair_of(Condition a, Condition b) const {
    const auto is_range = [&](const Condition& c) { return c.is_range() || is_rolling(cohort_, c); };
    if (is_range(a) && is_range(b)) return std::nullopt;
    if (is_range(b)) std::swap(a, b);
    return Term{.conditions = {a, b}};
  }

  /// Looks two steps ahead. Neither half of a pair need be significant alone, and a label that happens to mark where
  /// they overlap can fit better than either.
  std::optional<Term> best_pair(const std::optional<Term>& single) const {
    const Crosstab& crosstab = model_.crosstab(terms_);
    std::vector<Candidate> halves = distinct(crosstab.candidates(), thresholds::max_pair_halves);
    std::erase_if(halves, [](const Candidate& half) { return half.gain < thresholds::min_half_gain; });
    if (halves.size() < 2) return std::nullopt;
    std::optional<Term> best;
    Score best_score{.gain = halves.front().gain + tie_margin};
    for (auto a = halves.begin(); a != halves.end(); ++a) {
      for (auto b = a + 1; b != halves.end(); ++b) {
        const std::optional<Term> pair = pair_of(a->condition, b->condition);
        const Score score = pair ? model_.score(terms_, *pair) : Score{};
        if (score.gain > best_score.gain) std::tie(best, best_score) = std::pair(pair, score);
      }
    }
    if (!best || !could_pass(best_score, crosstab.cases(), tests_for(cohort_, *best), limit()) || !is_eligible(*best))
      return std::nullopt;
    const Term first{.conditions = {best->conditions[0]}};
    const Term second{.conditions = {best->conditions[1]}};
    const Terms paired = with(terms_, *best);
    const auto is_needed = [&](const Term& half, const Term& other) {
      return p_adjusted(model_, with(terms_, other), paired, terms_.size(), half, limits_.later) <= limits_.later;
    };
    const bool is_better =
        (!single || gain_from(*best) > gain_from(*single) + tie_margin) &&
        model_.log_likelihood(paired) >= model_.log_likelihood(with(with(terms_, first), second)) - tie_margin;
    return is_better && is_needed(first, second) && is_needed(second, first) && passes(*best) ? best : std::nullopt;
  }

  /// The terms with `joined` in place of the newest and of one other.
  Terms joining(std::size_t other, Term joined) const {
    return with(without(Terms(terms_.begin(), terms_.end() - 1), other), std::move(joined));
  }

  /// Two ranges of one series are one bug's, unless it was clearly absent between them.
  bool join_ranges() {
    const Condition newest = terms_.back().conditions.front();
    const BuildOrder& order = cohort_.builds;
    for (std::size_t i = 0; is_rolling(cohort_, newest) && i + 1 < terms_.size(); ++i) {
      if (!is_single(terms_[i])) continue;
      const Condition older = terms_[i].conditions.front();
      if (order.series_of(older.first) != order.series_of(newest.first)) continue;
      const auto rank = [&](Index build) { return order.rank_of(build); };
      const Term both{.conditions = {{std::ranges::min(older.first, newest.first, {}, rank),
                                      std::ranges::max(older.last, newest.last, {}, rank)}}};
      const Sums a = model_.cover(terms_[i]).sums;
      const Sums b = model_.cover(terms_.back()).sums;
      const Sums all = model_.cover(both).sums;
      const double lower_rate = std::min(a.cases / (a.exposure + 0.5), b.cases / (b.exposure + 0.5));
      const double due = (all.exposure - a.exposure - b.exposure) * lower_rate;
      if (due >= thresholds::min_gap_episodes && 3 * (all.cases - a.cases - b.cases) < due) continue;
      terms_ = joining(i, both);
      return true;
    }
    return false;
  }

  /// Two causes are a pair if one term for both together fits as well.
  bool join_as_pair() {
    for (std::size_t i = 0; i + 1 < terms_.size(); ++i) {
      if (!is_single(terms_[i])) continue;
      const std::optional<Term> pair = pair_of(terms_[i].conditions.front(), terms_.back().conditions.front());
      if (!pair || !is_eligible(*pair)) continue;
      // If one lies within the other, it is no pair.
      const double exposure = model_.cover(*pair).sums.exposure;
      if (exposure >= std::min(model_.cover(terms_[i]).sums.exposure, model_.cover(terms_.back()).sums.exposure))
        continue;
      Terms joined = joining(i, *pair);
      if (model_.log_likelihood(joined) < model_.log_likelihood(terms_) - tie_margin) continue;
      terms_ = std::move(joined);
      return true;
    }
    return false;
  }

  void add_overlaps() {
    const std::size_t newest = terms_.size() - 1;
    for (std::size_t i = 0; i < newest && terms_.size() < thresholds::max_terms; ++i) {
      if (!is_single(terms_[i])) continue;
      const Term both{Term::Kind::overlap, {terms_[i].conditions.front(), terms_[newest].conditions.front()}};
      if (model_.cover(both).sums.exposure <= 0 || gain_from(both) < thresholds::min_overlap_gain) continue;
      const Terms fuller = with(terms_, both);
      if (model_.ratio(fuller, terms_.size()) < 1 &&
          std::min(model_.ratio(fuller, i), model_.ratio(fuller, newest)) >= thresholds::min_overlap_ratio)
        terms_ = fuller;
    }
  }

  void drop_needless() {
    while (std::ranges::count(terms_, Term::Kind::cause, &Term::kind) > 1) {
      std::optional<std::size_t> weakest;
      double highest = limits_.later;
      for (std::size_t i = 0; i < terms_.size(); ++i) {
        if (terms_[i].kind != Term::Kind::cause) continue;
        const double p = model_.ratio(terms_, i) > 1 ? p_adjusted(model_, terms_, i, limits_.later) : 1;
        if (p > highest) std::tie(weakest, highest) = std::pair(i, p);
      }
      if (!weakest) return;
      terms_ = without(terms_, *weakest);
    }
  }

  RateModel& model_;
  const Cohort& cohort_;
  Limits limits_;
  Terms terms_;
};

}  // namespace

Terms select_causes(RateModel& model, const Terms& start, const Limits& limits) {
  return Stepwise(model, start, limits).run();
}

Terms without_weak_causes(RateModel& model, Terms terms) {
  for (;;) {
    std::optional<std::size_t> weakest;
    double lowest = thresholds::min_ratio;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].kind == Term::Kind::cause && model.ratio(terms, i) < lowest)
        std::tie(weakest, lowest) = std::pair(i, model.ratio(terms, i));
    }
    if (!weakest) return terms;
    terms = without(terms, *weakest);
  }
}

bool has_causes(const Terms& terms) {
  return std::ranges::count(terms, Term::Kind::cause, &Term::kind) > 0;
}

}  // namespace inquest
