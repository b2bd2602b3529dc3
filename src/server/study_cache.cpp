#include "server/study_cache.h"

#include <algorithm>

namespace inquest {
namespace {

constexpr std::size_t max_entries = 8;
constexpr std::chrono::milliseconds min_slow_study_time{100};

bool same(const Selection& a, const Selection& b) {
  return a.since == b.since && a.until == b.until && a.labels == b.labels;
}

}  // namespace

StudyCache::StudyCache(StorePool& store, std::optional<Fleet> fleet, std::string machine, Metrics& metrics)
    : store_(store), fleet_(std::move(fleet)), machine_(std::move(machine)), metrics_(metrics) {}

std::optional<StudyCache::Entry> StudyCache::find_entry(const Selection& selection) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return same(entry.selection, selection); });
  if (found == entries_.end()) return std::nullopt;
  entries_.splice(entries_.begin(), entries_, found);
  return *found;
}

std::shared_ptr<const AnnotatedStudy> StudyCache::get(const Selection& selection, bool allow_stale) {
  const auto now = std::chrono::steady_clock::now;
  const TimePoint asked = now();
  const std::uint64_t revision = store_.revision();
  const auto is_usable = [&](const std::optional<Entry>& entry) {
    return entry &&
           (entry->revision == revision || entry->started > asked || (allow_stale && asked < entry->reusable_until));
  };
  if (const auto entry = find_entry(selection); is_usable(entry)) return entry->annotated;
  const std::scoped_lock slot(studying_);
  if (const auto entry = find_entry(selection); is_usable(entry)) return entry->annotated;

  Entry fresh{.selection = selection, .started = now()};
  store_.read([&](Store& store) {
    fresh.revision = store.revision();
    fresh.annotated =
        std::make_shared<const AnnotatedStudy>(annotate_study(store, {.setting = {fleet_, selection, machine_}}));
  });
  const auto taken = now() - fresh.started;
  if (taken >= min_slow_study_time) fresh.reusable_until = now() + 4 * taken;
  metrics_.add(Metric::studies, 1);
  metrics_.add(Metric::study_seconds, std::chrono::duration<double>(taken).count());

  const std::scoped_lock lock(mutex_);
  entries_.remove_if([&](const Entry& entry) { return same(entry.selection, selection); });
  entries_.push_front(fresh);
  if (entries_.size() > max_entries) entries_.pop_back();
  return fresh.annotated;
}

}  // namespace inquest
