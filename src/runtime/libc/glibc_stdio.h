#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// As `Libc::error_output`.
std::vector<std::string> read_error_output(ProcessImage& image, Range stack);

}  // namespace inquest
