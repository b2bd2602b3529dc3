#pragma once

#include "diagnose/crash.h"

namespace inquest {

/// For a process that was killed from outside, as a watchdog does. If the thread that took the signal was only waiting
/// for work, the site becomes the code that the other threads were running or blocked in.
void blame_stuck_threads(const Crash& crash, Diagnosis& diagnosis);

}  // namespace inquest
