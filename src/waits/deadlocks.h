#pragma once

#include <vector>

#include "model/folded.h"
#include "waits/paths.h"

namespace inquest {

/// The cycles in one process's wait-for graph. Each cycle starts at its lowest thread id.
std::vector<Deadlock> find_deadlocks(std::vector<Wait> waits);

/// The nodes of `paths` are indexes into `waits`.
std::vector<Deadlock> deadlocks_of(const std::vector<Wait>& waits, const Paths& paths);

}  // namespace inquest
