#pragma once

#include <optional>

#include "diagnose/crash.h"

namespace inquest {

/// A function of the program's that is missing from the stack, because it jumped to the runtime instead of calling it.
struct TailCaller {
  Frame frame;
  Instruction jump;
  /// A sentence for the evidence.
  std::string proof;
};

/// Looks between `crash.frames[own]` and the runtime's frame just inside it.
std::optional<TailCaller> find_tail_caller(const Crash& crash, std::size_t own);

}  // namespace inquest
