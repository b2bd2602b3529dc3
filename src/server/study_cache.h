#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "app/study/annotated_study.h"
#include "server/metrics.h"
#include "server/store_pool.h"

namespace inquest {

/// Studies the store, one study at a time, and keeps the last few results until the store changes.
class StudyCache {
 public:
  StudyCache(StorePool& store, std::optional<Fleet> fleet, std::string machine, Metrics& metrics);

  /// The label that is taken as the host; empty if none is.
  const std::string& machine() const { return machine_; }

  /// With `allow_stale`, the result of a slow study is reused for four times as long as the study took, so that
  /// polling pages cannot starve the uploads of CPU.
  std::shared_ptr<const AnnotatedStudy> get(const Selection& selection, bool allow_stale);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  struct Entry {
    Selection selection;
    std::uint64_t revision = 0;
    TimePoint started;
    TimePoint reusable_until;
    std::shared_ptr<const AnnotatedStudy> annotated;
  };

  std::optional<Entry> find_entry(const Selection& selection);

  StorePool& store_;
  std::optional<Fleet> fleet_;
  std::string machine_;
  Metrics& metrics_;
  TimedSemaphore studying_{1};
  std::mutex mutex_;
  /// Most recently used first.
  std::list<Entry> entries_;
};

}  // namespace inquest
