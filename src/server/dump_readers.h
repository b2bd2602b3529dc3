#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "collect/analyse_upload.h"
#include "collect/settings.h"
#include "process/child_process.h"
#include "server/timed_semaphore.h"

namespace inquest {

/// Helper processes that start a sandboxed child for each uploaded dump. The server cannot safely fork those itself,
/// because it has threads, and holds tokens and keys.
class DumpReaders {
 public:
  /// Must be made before any thread is started, and before any secret is read.
  DumpReaders(const CollectSettings& settings, int count);

  /// Waits for a free reader before it calls `unpack`, so that no more uploads are held inflated than there are
  /// readers. Throws a Refusal if the dump cannot be read. Thread-safe.
  SerializedCase analyse(const std::function<UploadedDump()>& unpack);

 private:
  TimedSemaphore free_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ChildProcess>> idle_;
};

}  // namespace inquest
