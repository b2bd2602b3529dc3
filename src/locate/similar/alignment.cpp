#include "locate/similar/alignment.h"

#include <algorithm>
#include <cmath>

namespace inquest {
namespace {

using Set = PasteFeatures::Set;

constexpr std::ptrdiff_t max_slip = 16;

terms::EvidenceTerm term_of_slip(std::ptrdiff_t slip) {
  return std::abs(slip) <= 2 ? terms::short_slip : std::abs(slip) <= 6 ? terms::medium_slip : terms::long_slip;
}

/// The Viterbi algorithm. A state is the position in the routine of the current pasted instruction, which need not
/// have anything in common with what is there. Moving on by one instruction is free.
class Aligner {
 public:
  Aligner(const PasteFeatures& paste, const Trace& routine)
      : paste_(paste),
        routine_(routine),
        margin_(std::ssize(paste.instructions)),
        size_(std::ssize(routine.instructions) + 2 * margin_),
        log_length_(std::log(static_cast<double>(routine.instructions.size()) + 1)),
        shared_(size_),
        targets_(size_, -1) {
    for (std::size_t i = 0; i < paste.features.size(); ++i) {
      const auto kind = static_cast<std::size_t>(kind_of(paste.features[i]));
      rarities_.push_back(paste.rarity(i));
      feature_weights_.push_back(std::max(
          0.0, weights_.at(terms::shared_count + kind) + weights_.at(terms::shared_rarity + kind) * rarities_[i]));
    }
    const auto& instructions = routine.instructions;
    for (std::size_t i = 0; i < instructions.size(); ++i) {
      shared_[margin_ + i] = paste.find(routine.features_of({i, i + 1}));
      const Address target = instructions[i].target;
      if (target < instructions.front().start || target >= instructions.back().end) continue;
      targets_[margin_ + i] =
          margin_ + (std::ranges::lower_bound(instructions, target, {}, &Range::start) - instructions.begin());
    }
  }

  Alignment align() {
    std::vector<double> totals(size_);
    std::vector<std::vector<Step>> steps;
    for (std::size_t i = 0; i < paste_.instructions.size(); ++i) {
      steps.emplace_back(size_);
      totals = advance(i, totals, steps.back());
    }
    Alignment alignment;
    alignment.counterparts.resize(paste_.instructions.size());
    std::vector<std::ptrdiff_t> path(steps.size());
    std::ptrdiff_t position = std::ranges::max_element(totals) - totals.begin();
    for (std::size_t i = steps.size(); i-- > 0; position = steps[i][position].from) {
      path[i] = position;
      add_step(i, steps[i][position], alignment.evidence);
    }
    add_pairs(path, alignment);
    return alignment;
  }

 private:
  struct Step {
    std::int32_t from = 0;
    std::int8_t slip = 0;
    bool follows_branch = false;
    bool leaps = false;
  };

  double weight_of(const Set& features) const {
    double weight = 0;
    for_each_member(features, [&](std::size_t feature) { weight += feature_weights_[feature]; });
    return weight;
  }

  terms::EvidenceTerm term_of_leap(std::size_t index) const {
    return paste_.instructions[index - 1].ends_block ? terms::leap_between_blocks : terms::leap;
  }

  /// The best total of each state for one more pasted instruction.
  std::vector<double> advance(std::size_t index, const std::vector<double>& before, std::vector<Step>& steps) const {
    std::vector<double> arrivals(size_, index == 0 ? 0 : -HUGE_VAL);
    std::vector<Step> ways(size_);
    for (std::int32_t from = 0; from + 1 < size_ && index > 0; ++from) {
      const auto offer = [&](std::ptrdiff_t to, double cost, bool follows_branch) {
        if (to < 0 || before[from] + cost <= arrivals[to]) return;
        arrivals[to] = before[from] + cost;
        ways[to] = {from, 0, follows_branch};
      };
      offer(from + 1, 0, false);
      // Where one build falls through, another may take the branch, or jump at once.
      for (const std::ptrdiff_t target : {targets_[from], targets_[from + 1]})
        offer(target, weights_[terms::followed_branch], true);
    }
    const auto best = static_cast<std::int32_t>(std::ranges::max_element(before) - before.begin());
    const double after_leap =
        index == 0 ? 0 : before[best] + weights_[term_of_leap(index)] + weights_[terms::leap_reach] * log_length_;

    std::vector<double> totals = arrivals;
    steps = ways;
    for (std::ptrdiff_t to = 0; to < size_; ++to) {
      const Set common = shared_[to] & paste_.instructions[index].features;
      if (common.none()) continue;
      if (after_leap > totals[to]) {
        totals[to] = after_leap;
        steps[to] = {.from = best, .leaps = true};
      }
      for (std::ptrdiff_t via = std::max<std::ptrdiff_t>(0, to - max_slip); via < std::min(size_, to + max_slip + 1);
           ++via) {
        const double total = arrivals[via] + slip_weights_.at(to - via + max_slip);
        if (via == to || total <= totals[to]) continue;
        totals[to] = total;
        steps[to] = ways[via];
        steps[to].slip = static_cast<std::int8_t>(to - via);
      }
      totals[to] += weight_of(common);
    }
    return totals;
  }

  void add_step(std::size_t index, const Step& step, Evidence& evidence) const {
    if (step.follows_branch) evidence[terms::followed_branch] += 1;
    if (step.slip != 0) evidence.at(term_of_slip(step.slip)) += 1;
    if (!step.leaps) return;
    evidence.at(term_of_leap(index)) += 1;
    evidence[terms::leap_reach] += log_length_;
  }

  void add_pairs(const std::vector<std::ptrdiff_t>& path, Alignment& alignment) const {
    Evidence& evidence = alignment.evidence;
    Set paired;
    std::map<std::ptrdiff_t, Set> used;
    for (std::size_t i = 0; i < path.size(); ++i) {
      // An instruction of the routine may pair with two that it combines, but each of its features counts once.
      const Set common = shared_[path[i]] & paste_.instructions[i].features & ~used[path[i]];
      if (common.none()) continue;
      used[path[i]] |= common;
      paired |= common;
      alignment.counterparts[i] = {routine_.instructions[path[i] - margin_].start, weight_of(common)};
      for_each_member(common, [&](std::size_t feature) {
        const auto kind = static_cast<std::size_t>(kind_of(paste_.features[feature]));
        evidence.at(terms::shared_count + kind) += 1;
        evidence.at(terms::shared_rarity + kind) += rarities_[feature];
      });
    }
    Set anywhere;
    for (const Set& features : shared_) anywhere |= features;
    const double discount = std::max(0.0, log_length_ - std::log(48));
    for_each_member(anywhere & ~paired, [&](std::size_t feature) {
      evidence[terms::rarity_elsewhere] += std::max(0.0, rarities_[feature] - discount);
    });
    evidence[terms::routine_length] = log_length_;
    evidence[terms::surplus] = count_surplus(used);
  }

  double count_surplus(const std::map<std::ptrdiff_t, Set>& used) const {
    constexpr std::ptrdiff_t max_gap = 6;
    double surplus = 0;
    std::ptrdiff_t last = -max_gap - 1;
    for (const auto& [position, common] : used) {
      if (common.none()) continue;
      const Range indexes{static_cast<Address>((position - last <= max_gap ? last + 1 : position) - margin_),
                          static_cast<Address>(position - margin_ + 1)};
      for (const Feature feature : routine_.features_of(indexes)) {
        if (kind_of(feature) == FeatureKind::operation && !std::ranges::binary_search(paste_.features, feature))
          ++surplus;
      }
      last = position;
    }
    return surplus;
  }

  const PasteFeatures& paste_;
  const Trace& routine_;
  const Evidence& weights_ = fitted_weights();
  const std::array<double, 2 * max_slip + 1> slip_weights_ = [&] {
    std::array<double, 2 * max_slip + 1> all{};
    for (std::ptrdiff_t slip = -max_slip; slip <= max_slip; ++slip)
      all.at(slip + max_slip) = weights_.at(term_of_slip(slip));
    return all;
  }();
  /// The paste may overhang the routine at either end.
  const std::ptrdiff_t margin_;
  const std::ptrdiff_t size_;
  const double log_length_;
  std::vector<double> rarities_;
  std::vector<double> feature_weights_;
  /// For each position: the paste's features that are there, and the position that it branches to, or -1.
  std::vector<Set> shared_;
  std::vector<std::ptrdiff_t> targets_;
};

}  // namespace

Alignment align(const PasteFeatures& paste, const Trace& routine) {
  return Aligner(paste, routine).align();
}

}  // namespace inquest
