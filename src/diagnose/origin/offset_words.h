#pragma once

#include "diagnose/origin/source_view.h"

namespace inquest {

/// "the first argument", or "an argument on the stack".
std::string argument_in_words(const Architecture& architecture, Location location);

/// What a load read, for code without debug information: "the word at +0x10 of the first argument".
std::string load_in_words(const SourceView& source, ValueFlow& flow, const Operand& memory, std::size_t point);

}  // namespace inquest
