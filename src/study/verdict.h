#pragma once

#include "model/finding.h"
#include "study/cohort.h"

namespace inquest {

struct Judgement {
  Verdict verdict;
  std::string reason;
};

/// Whether a host that stands out should be suspected of bad hardware. `on_host` are the crashes that it was named for.
Judgement judge_host(const Cohort& cohort, const Cells& on_host, bool has_build_of_its_own);

Judgement judge_cluster(const Cohort& cohort, Index cluster, const std::vector<Finding>& findings);

/// The cells of a host, by name, among `cells`.
Cells on_host_named(const Cohort& cohort, const Cells& cells, const std::string& host);

}  // namespace inquest
