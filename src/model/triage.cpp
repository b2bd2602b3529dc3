#include "model/triage.h"

namespace inquest {

const ClusterHistory* history_of(const ClusterStudy& entry, const ClusterHistories& histories) {
  const auto found = histories.find(entry.parent.empty() ? entry.cluster.id : entry.parent);
  return found != histories.end() ? &found->second : nullptr;
}

bool is_back_again(const ClusterStudy& entry, const ClusterHistories& histories) {
  if (!entry.fix || entry.fix->observed == 0) return false;
  const ClusterHistory* history = history_of(entry, histories);
  // A study that is older than the note has checked an earlier fix.
  return history != nullptr && history->status == ClusterStatus::fixed && entry.fix->fix.noted == history->status_time;
}

bool is_set_aside(const ClusterStudy& entry, const ClusterHistories& histories) {
  const ClusterHistory* history = history_of(entry, histories);
  return history != nullptr && history->status != ClusterStatus::open && !is_back_again(entry, histories);
}

std::string_view triage_status(const ClusterStudy& entry, const ClusterHistories& histories) {
  const ClusterHistory* history = history_of(entry, histories);
  if (is_back_again(entry, histories)) return "back-again";
  return status_name(history != nullptr ? history->status : ClusterStatus::open);
}

}  // namespace inquest
