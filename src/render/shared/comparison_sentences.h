#pragma once

#include <string>

#include "model/comparison.h"

namespace inquest {

/// The answer for all crashes together, and how many clusters are new.
std::string comparison_sentence(const ReleaseComparison& comparison);

}  // namespace inquest
