#pragma once

#include <string>

#include "app/cases/dump_formats.h"
#include "app/cases/unpack_inputs.h"

namespace inquest {

/// Calls `read_dump`, and adds the wrapper's labels, time and warnings to the process.
Snapshot read_wrapped_dump(OpenInput input);

/// Opens the input of a command that takes one file. For a tar, opens the only dump in it and sets `path` to that
/// member's path. Tars are unpacked in this process, so the caller must hold a CrashGuard.
OpenInput open_one_input(std::string& path);

}  // namespace inquest
