#pragma once

#include "diagnose/crash.h"

namespace inquest {

/// Lowers the confidence of a diagnosis, and says why, where the dump leaves another cause open.
void temper(const Crash& crash, Diagnosis& diagnosis);

}  // namespace inquest
