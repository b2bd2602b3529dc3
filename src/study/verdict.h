#pragma once

#include "model/finding.h"
#include "study/cohort.h"

namespace inquest {

struct Judgement {
  Verdict verdict;
  std::string reason;
  /// The CPU core on which a host's crashes are concentrated.
  std::optional<int> cpu;
};

/// Whether a host with too many crashes may have faulty hardware. `on_host` are the crashes that it was reported for.
Judgement judge_host(const Cohort& cohort, const Cells& on_host);

/// For a cluster that has no host among its findings.
Judgement judge_cluster(const Cohort& cohort, Index cluster, const std::vector<Finding>& findings);

}  // namespace inquest
