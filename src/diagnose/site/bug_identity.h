#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"
#include "model/case.h"
#include "unwind/unwinder.h"

namespace inquest {

/// What tells this bug from others at a site of the same name. `site` is one frame, or those of a cycle.
BugIdentity identify_bug(ProcessImage& image, const RawStack& stack, const std::vector<Frame>& site, std::string check);

/// "server" for server-1.2.3, and "python" for python3.11. A single number, as in worker2, may be part of the name.
std::string without_version(std::string_view name);

/// The name of the program's file, without a version number at its end.
std::string program_identity(const ProcessImage& image);

}  // namespace inquest
