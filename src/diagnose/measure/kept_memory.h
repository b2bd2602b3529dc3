#pragma once

#include <vector>

#include "diagnose/crash.h"

namespace inquest {

/// The stack around the fault and around any handler, and every other byte that the analysis read, but never the
/// arguments or the environment. Where a binary was missing, also what an analysis with it is likely to read.
std::vector<MemoryBlock> memory_to_keep(const Crash& crash);

}  // namespace inquest
