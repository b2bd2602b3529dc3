#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// Names each of the process's modules, and warns of those that hold a frame but whose file is missing or unverified.
std::vector<ModuleIdentity> identify_modules(ProcessImage& image, const std::vector<ThreadStack>& threads,
                                             std::vector<std::string>& warnings);

}  // namespace inquest
