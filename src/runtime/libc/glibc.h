#pragma once

#include <memory>

#include "dump/process_image.h"
#include "runtime/libc/libc.h"

namespace inquest {

std::unique_ptr<Libc> detect_glibc(ProcessImage& image);

}  // namespace inquest
