#pragma once

#include <optional>

#include "model/finding.h"
#include "study/calendar.h"

namespace inquest {

/// `onset` is the cluster's onset, if any. `collected_until` is the end of collection, if the user gave one.
FixCheck check_fix(Calendar& calendar, Index cluster, const Fix& fix, const std::optional<Change>& onset,
                   std::optional<Time> collected_until);

}  // namespace inquest
