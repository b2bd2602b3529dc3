#pragma once

#include "logs/crash_draft.h"

namespace inquest {

/// Moves the draft's stacks to its threads, with the crashing one first and without a debugger's repeats of it.
void choose_crashing_stack(CrashDraft& crash);

}  // namespace inquest
