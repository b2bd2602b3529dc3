#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// One sentence for each module whose code in the dump differs from its file: a hot patch, a breakpoint, or damage.
/// The kernel dumps a module's code only if it was written to.
std::vector<std::string> find_modified_code(ProcessImage& image);

}  // namespace inquest
