#pragma once

#include <optional>

#include "model/finding.h"
#include "study/calendar.h"

namespace inquest {

/// `onset` is the cluster's, if it has one. `collected_until` is a time up to which the user says that crashes came in.
FixCheck check_fix(Calendar& calendar, Index cluster, const Fix& fix, const std::optional<Change>& onset,
                   std::optional<Time> collected_until);

}  // namespace inquest
