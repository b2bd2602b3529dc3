#pragma once

#include <memory>

#include "dump/process_image.h"
#include "runtime/cxx/cxx_abi.h"
#include "runtime/libc/libc.h"

namespace inquest {

std::unique_ptr<CxxAbi> detect_itanium(ProcessImage& image, Libc& libc);

}  // namespace inquest
