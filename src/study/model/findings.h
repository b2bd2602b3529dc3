#pragma once

#include <vector>

#include "study/model/significance.h"

namespace inquest {

/// A term of a fitted model as a finding: its rate ratio, counts and range of builds. The p-value of a host is left
/// to the caller, as are ties and explained features.
Finding describe_term(RateModel& model, const Terms& terms, std::size_t index, const Limits& limits);

/// Extends each range of rolling builds to the newest build, unless the cluster is clearly rarer after it.
Terms with_open_ends(RateModel& model, Terms terms);

/// Builds that run only on this host, and so are as likely a cause as the host.
std::vector<Feature> builds_only_on(const Cohort& cohort, const Cells& on_host);

/// The features that look like causes only because of one host, such as its region. They are on no other host of the
/// cluster, so no model tries them.
std::vector<Index> explained_by_host(const Baseline& baseline, Index host);

/// The host, labels and modules that all of a cluster's episodes have.
std::vector<Feature> shared_by_all(const Cohort& cohort, Index cluster);

/// The order in which explained and shared features are listed.
bool labels_first(const Feature& a, const Feature& b);

}  // namespace inquest
