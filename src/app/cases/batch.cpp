#include "app/cases/batch.h"

#include <utility>

namespace inquest {

void Batch::start_writing_if_due(std::size_t tasks_left) {
  constexpr std::chrono::milliseconds interval(250);
  if (cases_.empty() || (std::chrono::steady_clock::now() < due_ && tasks_left > due_at_tasks_left_)) return;
  wait_for_write();
  writing_ = std::async([this, cases = std::exchange(cases_, {})] { write_(cases); });
  due_ = std::chrono::steady_clock::now() + interval;
  due_at_tasks_left_ = tasks_left / 2;
}

void Batch::wait_for_write() {
  if (writing_.valid()) writing_.get();
}

void Batch::flush() {
  wait_for_write();
  if (!cases_.empty()) write_(cases_);
  cases_.clear();
}

}  // namespace inquest
