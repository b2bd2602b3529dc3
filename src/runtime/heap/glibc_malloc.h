#pragma once

#include <memory>

#include "dump/process_image.h"
#include "runtime/heap/allocator.h"

namespace inquest {

std::unique_ptr<Allocator> detect_glibc_malloc(ProcessImage& image, const Registers& registers);

}  // namespace inquest
