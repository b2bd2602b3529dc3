#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// The start of a text, cut between characters, and "..." if anything is missing.
std::string clipped(std::string_view text, std::size_t max_size);

/// Fits a C++ name by leaving out what is inside its brackets, innermost first: "Map<...>::find(...)". If it is still
/// twice too long it loses its start, because the function is at the end. `shortName` does the same in the pages.
std::string short_name(std::string_view name, std::size_t max_size = 80);

/// Leaves out the long template arguments of the names in a sentence.
std::string with_short_names(std::string_view sentence);

}  // namespace inquest
