#pragma once

#include "diagnose/crash.h"
#include "model/case.h"

namespace inquest {

/// Fills in `derived.measurements`, once its threads are known. They describe the state, whatever the mechanism.
void measure(const Crash& crash, Derived& derived);

}  // namespace inquest
