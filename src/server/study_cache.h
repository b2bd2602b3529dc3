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
  StudyCache(StorePool& store, std::optional<Fleet> fleet, Metrics& metrics);

  /// With `stale_will_do`, a slow study is not repeated until it has rested four times as long as it took, so that
  /// open pages cannot take the machine from the uploads.
  std::shared_ptr<const AnnotatedStudy> get(const Selection& selection, bool stale_will_do);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  struct Kept {
    Selection selection;
    std::uint64_t revision = 0;
    TimePoint started;
    TimePoint rested;
    std::shared_ptr<const AnnotatedStudy> annotated;
  };

  std::optional<Kept> kept_for(const Selection& selection);

  StorePool& store_;
  std::optional<Fleet> fleet_;
  Metrics& metrics_;
  Places studying_{1};
  std::mutex mutex_;
  /// The most lately used is first.
  std::list<Kept> kept_;
};

}  // namespace inquest
