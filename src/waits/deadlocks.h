#pragma once

#include <vector>

#include "model/folded.h"

namespace inquest {

/// The cycles in one process's wait-for graph. Each cycle starts at its lowest thread id.
std::vector<Deadlock> find_deadlocks(const std::vector<Wait>& waits);

}  // namespace inquest
