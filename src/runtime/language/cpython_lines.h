#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace inquest {

/// The line of the instruction at a byte offset, from a code object's table of lines; 0 if it has none.
int python_line(ByteView table, unsigned minor_version, int first_line, std::int64_t offset);

}  // namespace inquest
