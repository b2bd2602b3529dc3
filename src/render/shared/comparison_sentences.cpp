#include "render/shared/comparison_sentences.h"

#include "base/text.h"
#include "render/shared/study_words.h"

namespace inquest {
namespace {

std::string overall(const ReleaseComparison& comparison) {
  const std::string newer = feature_in_words(comparison.new_release.feature);
  const std::string older = feature_in_words(comparison.old_release.feature);
  if (!comparison.rate_ratio) {
    return comparison.new_release.hours
               ? fmt::format("Neither {} nor {} has crashed.", newer, older)
               : fmt::format("Without hours, it is unknown whether {} crashes more often than {}.", newer, older);
  }
  const Interval& interval = comparison.rate_ratio_interval;
  // With no episode on one side, the data set only one bound.
  const std::string rate =
      comparison.new_release.episodes == 0
          ? fmt::format("it has not crashed, so it fails at most {} times as often", ratio_in_words(interval.high))
      : comparison.old_release.episodes == 0
          ? fmt::format("it fails at least {} times as often", ratio_in_words(interval.low))
          : fmt::format("it fails {} times as often ({})", ratio_in_words(*comparison.rate_ratio),
                        interval_in_words(interval));
  const std::string_view judgement = comparison.outcome == ReleaseOutcome::worse    ? "is worse than"
                                     : comparison.outcome == ReleaseOutcome::better ? "is better than"
                                                                                    : "is not clearly different from";
  return fmt::format("Overall, {} {} {}: {}.", newer, judgement, older, rate);
}

}  // namespace

std::string comparison_sentence(const ReleaseComparison& comparison) {
  const auto how_many = [](const std::vector<ClusterChange>& changes) {
    return changes.empty() ? "none" : with_commas(changes.size());
  };
  return fmt::format("{} Clusters: {} new, {} worse, {} better, {} gone.", overall(comparison),
                     how_many(comparison.added), how_many(comparison.worse), how_many(comparison.better),
                     how_many(comparison.gone));
}

}  // namespace inquest
