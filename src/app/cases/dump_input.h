#pragma once

#include <string>

#include "app/cases/dump_formats.h"

namespace inquest {

/// `read_dump`, with what the wrapper says added to the process's own labels, time and warnings.
Snapshot read_wrapped_dump(OpenInput input);

/// Opens a file for a command that takes one. Of a tar, that is the one dump in it, and `path` becomes its path.
OpenInput open_one_input(std::string& path);

}  // namespace inquest
