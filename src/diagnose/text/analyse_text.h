#pragma once

#include <optional>

#include "diagnose/text/module_placer.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// Diagnoses a crash from a log. Nothing if the log has only a stack, and that is not of a crash.
std::optional<Derived> analyse_text(LoggedCrash crash, ModulePlacer& placer, BinaryCache& binaries,
                                    const RuntimeFrames& runtime);

}  // namespace inquest
