#include "server/study_cache.h"

#include <algorithm>

namespace inquest {
namespace {

constexpr std::size_t max_kept = 8;
constexpr std::chrono::milliseconds slow_study{100};

bool same(const Selection& a, const Selection& b) {
  return a.since == b.since && a.until == b.until && a.labels == b.labels;
}

}  // namespace

StudyCache::StudyCache(StorePool& store, std::optional<Fleet> fleet, Metrics& metrics)
    : store_(store), fleet_(std::move(fleet)), metrics_(metrics) {}

std::optional<StudyCache::Kept> StudyCache::kept_for(const Selection& selection) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) { return same(kept.selection, selection); });
  if (found == kept_.end()) return std::nullopt;
  kept_.splice(kept_.begin(), kept_, found);
  return *found;
}

std::shared_ptr<const AnnotatedStudy> StudyCache::get(const Selection& selection, bool stale_will_do) {
  const auto now = std::chrono::steady_clock::now;
  const TimePoint asked = now();
  const std::uint64_t revision = store_.revision();
  const auto will_do = [&](const std::optional<Kept>& kept) {
    return kept && (kept->revision == revision || kept->started > asked || (stale_will_do && asked < kept->rested));
  };
  if (const auto kept = kept_for(selection); will_do(kept)) return kept->annotated;
  const std::scoped_lock place(studying_);
  if (const auto kept = kept_for(selection); will_do(kept)) return kept->annotated;

  Kept fresh{.selection = selection, .started = now()};
  store_.read([&](Store& store) {
    fresh.revision = store.revision();
    fresh.annotated =
        std::make_shared<const AnnotatedStudy>(annotate_study(store, {.selection = selection, .fleet = fleet_}));
  });
  const auto taken = now() - fresh.started;
  if (taken >= slow_study) fresh.rested = now() + 4 * taken;
  metrics_.add(Metric::studies, 1);
  metrics_.add(Metric::study_seconds, std::chrono::duration<double>(taken).count());

  const std::scoped_lock lock(mutex_);
  kept_.remove_if([&](const Kept& kept) { return same(kept.selection, selection); });
  kept_.push_front(fresh);
  if (kept_.size() > max_kept) kept_.pop_back();
  return fresh.annotated;
}

}  // namespace inquest
