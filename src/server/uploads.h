#pragma once

#include "app/transfer/line_intake.h"
#include "server/dump_readers.h"
#include "server/metrics.h"
#include "server/store_pool.h"
#include "server/timed_semaphore.h"

namespace inquest {

/// Receives JSON Lines. Status 200 means that each line is either on disk or listed as permanently rejected.
class Uploads {
 public:
  using Takes = LineIntake::Accepts;

  /// At most `jobs` bodies are inflated and parsed at once.
  Uploads(StorePool& store, Metrics& metrics, std::size_t max_body_size, int jobs);

  Reply receive(const Request& request, Takes takes);
  /// Receives one core or minidump. Status 200 means that its case is on disk.
  Reply receive_dump(const Request& request, DumpReaders& readers);

 private:
  StorePool& store_;
  Metrics& metrics_;
  std::size_t max_body_size_;
  /// Dumps have a limit of their own, so that slow ones do not hold up the collectors.
  TimedSemaphore parsing_;
};

}  // namespace inquest
