#pragma once

#include <memory>

#include "dump/process_image.h"
#include "runtime/heap/allocator.h"

namespace inquest {

/// For a process whose malloc is known to be one that inquest cannot read, so that its heap is not taken for glibc's.
std::unique_ptr<Allocator> detect_unread_allocator(ProcessImage& image, const Registers& registers);

}  // namespace inquest
