#pragma once

#include "diagnose/crash.h"

namespace inquest {

/// One frame for each function in the recursion. The site then does not depend on which of them hit the stack's end.
std::vector<Frame> recursing_functions(const Crash& crash);

}  // namespace inquest
