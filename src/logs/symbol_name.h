#pragma once

#include <string_view>

namespace inquest {

/// Whether the text could be a function's name, rather than prose or a name with other columns after it.
/// Dialects whose frames do not delimit the name use this to reject lines that only resemble theirs.
bool could_be_symbol_name(std::string_view text);

}  // namespace inquest
