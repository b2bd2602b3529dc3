#pragma once

#include <memory>

#include "runtime/language/frame_provider.h"

namespace inquest {

std::unique_ptr<FrameProvider> detect_cpython(ProcessImage& image);

}  // namespace inquest
