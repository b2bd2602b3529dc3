#pragma once

#include <string>

namespace inquest {

/// Removes the ANSI escape sequences (colour, cursor movement, character set) that a terminal's log contains.
/// An unfinished sequence at the very end is kept, so that text which arrives in blocks can be cleaned again.
void remove_terminal_codes(std::string& text);

}  // namespace inquest
