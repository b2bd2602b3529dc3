#pragma once

#include <optional>
#include <vector>

#include "model/process.h"

namespace inquest {

/// One process of a job.
struct JobMember {
  ThreadId pid = 0;
  /// From the variables that launchers set. A rank's own children have neither.
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> job_size;
  /// Ranks that were started beside this one and are alive, but are not to be read.
  std::vector<std::int64_t> unread_ranks;
};

/// The processes of these ids. `with_children` adds their descendants, and leaves out those that only launch ranks.
std::vector<JobMember> members_of_job(const std::vector<ThreadId>& ids, bool with_children);

}  // namespace inquest
