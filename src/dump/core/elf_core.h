#pragma once

#include <string>
#include <string_view>

#include "dump/snapshot.h"
#include "input/byte_source.h"

namespace inquest {

/// Whether a file that starts so is, or was meant to be, an ELF core.
bool looks_like_core(std::string_view start);

/// Throws WrongKind if the input is no core dump, and Error if it is one that cannot be read.
Snapshot read_core(OpenInput input);

}  // namespace inquest
