#pragma once

#include <string_view>

#include "study/study.h"

namespace inquest {

class Store;

/// Reads "KEY=VALUE" for a label or a module's version, or "MODULE@VERSION". The two must be values of one key.
Releases parse_releases(std::string_view old_release, std::string_view new_release);

ReleaseComparison compare(Store& store, const Setting& setting, const Releases& releases, Warnings& warnings);

}  // namespace inquest
