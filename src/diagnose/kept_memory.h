#pragma once

#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// The stack round each of `stack_pointers`, and every other byte that the analysis read, but never the arguments or
/// the environment.
std::vector<MemoryBlock> memory_to_keep(const ProcessImage& image, const std::vector<Address>& stack_pointers);

}  // namespace inquest
