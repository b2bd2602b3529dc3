#pragma once

#include <string_view>
#include "model/finding.h"
#include "model/records.h"

namespace inquest {

/// Null if the cluster has no notes. A part has those of its mixture.
const ClusterHistory* history_of(const ClusterStudy& entry, const ClusterHistories& histories);

/// Whether the cluster has had a crash that its latest fix should have prevented.
bool is_back_again(const ClusterStudy& entry, const ClusterHistories& histories);

/// Whether it is ignored, or fixed and not back. Ask this of a mixture, not of its parts.
bool is_set_aside(const ClusterStudy& entry, const ClusterHistories& histories);

/// "open", "fixed", "ignored" or "back-again".
std::string_view triage_status(const ClusterStudy& entry, const ClusterHistories& histories);

}  // namespace inquest
