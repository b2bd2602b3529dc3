#pragma once

#include <string>

#include "dump/process_image.h"

namespace inquest {

/// The type of the C++ exception that a Windows exception carries, and its text where the dump holds that.
/// Empty without the binary that threw it.
std::string describe_msvc_exception(ProcessImage& image, const SystemException& exception);

}  // namespace inquest
