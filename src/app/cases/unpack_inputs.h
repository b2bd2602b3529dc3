#pragma once

#include <string>
#include <vector>

#include "input/unpack.h"

namespace inquest {

/// Lists the inputs and unpacks the tars among them (see Unpacker) in worker processes. If a library crashes, or one
/// member exceeds the timeout, that input fails; its earlier members and the other inputs are still returned.
UnpackedInputs unpack_inputs(const std::vector<std::string>& paths, unsigned workers = 1, int seconds_per_member = 600);

}  // namespace inquest
