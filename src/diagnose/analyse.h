#pragma once

#include "binary/search/binary_cache.h"
#include "dump/snapshot.h"
#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// Raise it with any change that can alter a Derived for the same dump.
constexpr int analyser_version = 4;

struct AnalysisChoices {
  /// Whether the case may hold the process's own bytes.
  bool keep_memory = true;
  bool find_origin = true;
  bool read_variables = true;
  /// Mechanisms that are switched off: a crash that has one gets the next rule that fits.
  std::vector<std::string> without;
};

/// Turns a snapshot into a case.
Case analyse(const Snapshot& snapshot, BinaryCache& binaries, const RuntimeFrames& runtime,
             const AnalysisChoices& choices);

/// Throws unless each name is a mechanism that can be switched off.
void check_switched_off(const std::vector<std::string>& without);

}  // namespace inquest
