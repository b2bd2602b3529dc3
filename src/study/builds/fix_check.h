#pragma once

#include <optional>

#include "study/time/rate_contrast.h"

namespace inquest {

/// `onset` is the cluster's onset, if any. `collected_until` is the end of collection, if the user gave one.
FixCheck check_fix(RateContrast& rates, Index cluster, const Fix& fix, const std::optional<Change>& onset,
                   std::optional<Time> collected_until);

}  // namespace inquest
