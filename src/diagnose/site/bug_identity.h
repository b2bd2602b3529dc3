#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"
#include "model/case.h"
#include "unwind/unwinder.h"

namespace inquest {

/// What tells this bug from others at a site of the same name. `site` is one frame, or those of a cycle.
BugIdentity identify_bug(ProcessImage& image, const RawStack& stack, const std::vector<Frame>& site, std::string check);

/// The name of the program's file, without a version number at its end.
std::string program_identity(const ProcessImage& image);

}  // namespace inquest
