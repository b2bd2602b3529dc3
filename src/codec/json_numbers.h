#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// Puts quotes around each JSON number that is not a plain 64-bit integer, so that a parser keeps its text: the version
/// 1.10 must not become 1.1. Returns `json` itself if it has no such number, and otherwise a view of `buffer`.
std::string_view quote_inexact_numbers(std::string_view json, std::string& buffer);

}  // namespace inquest
