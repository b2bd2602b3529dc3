#pragma once

// Numbers, characters and strings, spelled as gdb spells them.

#include "values/datum.h"

namespace inquest {

/// For a boolean, a number, a character or an enum. Any other type is given as its bytes. Nothing if the value is lost.
std::optional<std::string> scalar_text(const Datum& datum, const Architecture& architecture);

/// A string in quotes, with escapes, and with long runs of one character counted.
std::string quoted_text(std::string_view text);

}  // namespace inquest
