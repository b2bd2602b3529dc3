#pragma once

#include <list>
#include <mutex>
#include "app/study/annotated_study.h"
#include "server/long_tasks.h"
#include "server/metrics.h"
#include "server/store_pool.h"

namespace inquest {

enum class Freshness : std::uint8_t {
  /// It covers every write before the request.
  current,
  /// A slow study is reused for four times as long as it took, so that polling cannot starve the uploads of CPU.
  recent,
  /// After that time too, while a new one is under way.
  any,
};

/// Studies the store, and keeps the results for the last few selections.
class StudyCache {
 public:
  /// `setting` has the fleet and the machine's label. The first study starts at once.
  StudyCache(StorePool& store, Setting setting, Metrics& metrics, const File& stop);

  const Setting& setting() const { return setting_; }
  LongTasks& tasks() { return tasks_; }

  /// The notes are always current.
  AnnotatedStudy get(const Selection& selection, Freshness freshness);
  /// As with `Freshness::any`, but null if the first study takes over a second.
  std::shared_ptr<const Study> peek(const Selection& selection);
  /// The selection for a list of cases or hosts, which then takes the fleet's labels into account as the study does.
  Selection for_lists(const Selection& selection);

 private:
  using TimePoint = LongTasks::TimePoint;

  struct Result {
    AnnotatedStudy annotated;
    std::uint64_t revision = 0;
    TimePoint started;
    std::chrono::steady_clock::duration taken{};
  };

  struct Entry {
    Selection selection;
    std::optional<Result> latest;
    std::shared_future<Result> next;
    TimePoint next_asked_for;

    bool is_being_studied() const {
      return next.valid() && next.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    }
  };

  /// The caller of these two holds the mutex.
  Entry& entry_for(const Selection& selection);
  void start_study(Entry& entry);
  Result study(const Selection& selection);
  std::optional<AnnotatedStudy> find(const Selection& selection, Freshness freshness, bool may_give_up);

  StorePool& store_;
  Setting setting_;
  Metrics& metrics_;
  std::mutex mutex_;
  /// Most recently used first.
  std::list<Entry> entries_;
  /// Last, so that its threads end before what they use is destroyed.
  LongTasks tasks_;
};

}  // namespace inquest
