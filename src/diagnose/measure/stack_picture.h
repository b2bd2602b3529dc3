#pragma once

#include <vector>

#include "diagnose/crash.h"

namespace inquest {

/// The words around the stack pointer and around each mark, lowest first, with what each points to.
/// `stack` is the crashing thread's, as finally recovered.
std::vector<StackWord> draw_stack(const Crash& crash, const RawStack& stack, std::vector<StackMark> marks);

}  // namespace inquest
