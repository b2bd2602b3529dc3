#include "server/study_cache.h"

#include <algorithm>
#include "app/study/inherited_labels.h"

namespace inquest {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_entries = 8;
constexpr auto now = std::chrono::steady_clock::now;
/// A study that took longer than the first is reused; one that took longer than the second is not waited for.
constexpr auto min_time_to_reuse = 100ms, max_time_to_wait_for = 300ms;
constexpr auto patience = 1000ms;

}  // namespace

StudyCache::StudyCache(StorePool& store, Setting setting, Metrics& metrics, const File& stop)
    : store_(store), setting_(std::move(setting)), metrics_(metrics), tasks_(stop) {
  const std::scoped_lock lock(mutex_);
  start_study(entry_for({}));
}

StudyCache::Entry& StudyCache::entry_for(const Selection& selection) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const Selection& own = entry.selection;
    return own.since == selection.since && own.until == selection.until && own.labels == selection.labels;
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return entries_.front();
  }
  std::size_t kept = 1;
  // The study of the whole store is the slowest to make again.
  entries_.remove_if([&](const Entry& entry) {
    return ++kept > max_entries && !entry.is_being_studied() && !entry.selection.is_everything();
  });
  return entries_.emplace_front(Entry{selection});
}

void StudyCache::start_study(Entry& entry) {
  entry.next = tasks_.start([this, selection = entry.selection] { return study(selection); });
  entry.next_asked_for = now();
}

StudyCache::Result StudyCache::study(const Selection& selection) {
  Result result{.started = now()};
  store_.read([&](Store& store) {
    result.revision = store.revision();
    result.annotated = annotate_study(store, {.setting = {setting_.fleet, selection, setting_.machine}});
  });
  result.taken = now() - result.started;
  metrics_.add(Metric::studies, 1);
  metrics_.add(Metric::study_seconds, std::chrono::duration<double>(result.taken).count());
  // A large study takes a while to free, so that is done after the mutex is released.
  std::optional<Result> replaced = result;
  const std::scoped_lock lock(mutex_);
  std::swap(entry_for(selection).latest, replaced);
  return result;
}

std::optional<AnnotatedStudy> StudyCache::find(const Selection& selection, Freshness freshness, bool may_give_up) {
  const TimePoint asked = now();
  const std::uint64_t revision = store_.revision();
  const auto is_current = [&](const Result& result) { return result.revision == revision || result.started > asked; };
  const auto is_usable = [&](const Result& result) {
    return is_current(result) || (freshness != Freshness::current && result.taken >= min_time_to_reuse &&
                                  asked < result.started + 5 * result.taken);
  };
  const auto answer_with = [&](const Result& result) {
    AnnotatedStudy annotated = result.annotated;
    annotated.is_outdated = !is_current(result);
    return annotated;
  };
  for (;;) {
    std::unique_lock lock(mutex_);
    Entry& shared = entry_for(selection);
    if (shared.latest && is_usable(*shared.latest)) return answer_with(*shared.latest);
    if (!shared.is_being_studied()) start_study(shared);
    const Entry entry = shared;
    lock.unlock();

    if (freshness == Freshness::any && entry.latest && entry.latest->taken > max_time_to_wait_for)
      return answer_with(*entry.latest);
    const bool has_other_answer = may_give_up || (freshness == Freshness::any && entry.latest);
    if (!tasks_.wait_for(entry.next, has_other_answer ? entry.next_asked_for + patience : TimePoint::max()))
      return entry.latest ? std::optional(answer_with(*entry.latest)) : std::nullopt;
    if (is_usable(entry.next.get())) return answer_with(entry.next.get());
  }
}

AnnotatedStudy StudyCache::get(const Selection& selection, Freshness freshness) {
  AnnotatedStudy annotated = find(selection, freshness, false).value_or(AnnotatedStudy());
  if (annotated.is_outdated) store_.read([&](Store& store) { annotated.histories = store.cluster_histories(); });
  return annotated;
}

std::shared_ptr<const Study> StudyCache::peek(const Selection& selection) {
  return find(selection, Freshness::any, true).value_or(AnnotatedStudy()).study;
}

Selection StudyCache::for_lists(const Selection& selection) {
  Selection wider = selection;
  if (!selection.labels.empty())
    store_.read([&](Store& store) { wider = with_inherited_labels(store, setting_.fleet, selection); });
  return wider;
}

}  // namespace inquest
