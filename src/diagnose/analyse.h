#pragma once

#include "binary/search/binary_cache.h"
#include "dump/snapshot.h"
#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// Raise it with any change that can alter a Derived for the same dump.
constexpr int analyser_version = 2;

/// Turns a snapshot into a case. `keep_memory` says whether the case may hold the process's own bytes.
/// The mechanisms in `without` are switched off: a crash that has one gets the next rule that fits.
Case analyse(const Snapshot& snapshot, BinaryCache& binaries, const RuntimeFrames& runtime, bool keep_memory,
             const std::vector<std::string>& without = {});

/// Throws unless each name is a mechanism that can be switched off.
void check_switched_off(const std::vector<std::string>& without);

}  // namespace inquest
