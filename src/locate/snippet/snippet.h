#pragma once

#include <string_view>
#include <vector>

#include "model/locate_result.h"

namespace inquest {

constexpr std::size_t max_paste_size = 4 << 20;
constexpr std::size_t max_snippet_bytes = 64 << 10;

/// The runs of code in a debugger's output, in their order; or if it has no code, its addresses. Throws if it has
/// neither.
std::vector<Snippet> read_paste(std::string_view text);

/// Text that is known to be nothing but bytes.
Snippet read_bytes(std::string_view text);

/// The run to search for: the one with the faulting instruction, else the longest.
std::size_t best_run(const std::vector<Snippet>& runs);

}  // namespace inquest
