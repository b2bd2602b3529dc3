#pragma once

#include "binary/binary_cache.h"
#include "dump/snapshot.h"
#include "model/case.h"
#include "model/runtime_frames.h"

namespace inquest {

/// Raise it with any change that can alter a Derived for the same dump.
constexpr int analyser_version = 1;

/// Turns a snapshot into a case. `keep_memory` says whether the case may hold the process's own bytes.
Case analyse(const Snapshot& snapshot, BinaryCache& binaries, const RuntimeFrames& runtime, bool keep_memory);

}  // namespace inquest
