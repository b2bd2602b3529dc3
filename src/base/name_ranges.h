#pragma once

#include <string>
#include <vector>

namespace inquest {

/// Joins names that differ only in a number: "node[01-11,13-25]", or "4711-4720,4725" for bare numbers.
/// After `max_runs` runs of numbers, the rest are shown as "...".
std::string as_ranges(const std::vector<std::string>& names, std::size_t max_runs = 8);

}  // namespace inquest
