#include "app/cases/batch.h"

#include <chrono>

namespace inquest {

void Batch::flush_if_due() {
  constexpr std::int64_t interval_ms = 250;
  const std::int64_t now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch())
          .count();
  if (now < due_ || cases_.empty()) return;
  flush();
  due_ = now + interval_ms;
}

void Batch::flush() {
  if (!cases_.empty()) write_(cases_);
  cases_.clear();
}

}  // namespace inquest
