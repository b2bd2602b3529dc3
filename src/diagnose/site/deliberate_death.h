#pragma once

#include <string>

#include "diagnose/crash.h"

namespace inquest {

/// Completes the diagnosis of a process that ended itself, with the frames from `first` on: its site, past any helpers;
/// its message, if it has none yet; and which check failed. The message may turn an `abort` into a narrower mechanism.
/// Returns the site's name, for a sentence.
std::string blame_deliberate_death(const Crash& crash, std::size_t first, Diagnosis& diagnosis);

/// "An assertion failed in SITE."
std::string describe_death(std::string_view mechanism, const std::string& site);

}  // namespace inquest
