#pragma once

#include <span>

#include "logs/dialect.h"

namespace inquest {

using Dialects = std::span<const Dialect* const>;

/// In the order in which they are tried.
Dialects all_dialects();

/// Their names as words for a message, each once.
std::string names_of_dialects(bool (*is_wanted)(const Dialect& dialect));

/// The dialects that may recognise a line with this first character outside their own stacks.
Dialects dialects_with_initial(char initial);

/// The first dialect that claims the line, or null.
const Dialect* dialect_of(const NumberedLine& line);

}  // namespace inquest
