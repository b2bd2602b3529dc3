#pragma once

#include <vector>

#include "model/finding.h"
#include "study/causes.h"
#include "study/hosts.h"

namespace inquest {

/// Turns a cluster's hosts and causes into findings, with their counts, ties and confounded features.
/// The findings that cover the most episodes come first.
std::vector<Finding> describe_findings(const Cohort& cohort, Index cluster, const std::vector<NamedHost>& hosts,
                                       const std::vector<Cause>& causes);

/// Builds that run only on this host, and so are as likely a cause as the host.
std::vector<Feature> builds_only_on(const Cohort& cohort, const Cells& on_host);

/// Whether the programs of these crashes have crashed on any other host.
bool crashes_elsewhere(const Cohort& cohort, const Cells& on_host);

/// The host, labels and modules that all of a cluster's episodes have.
std::vector<Feature> shared_by_all(const Cohort& cohort, Index cluster);

}  // namespace inquest
