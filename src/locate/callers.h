#pragma once

#include <vector>

#include "locate/images/code_image.h"

namespace inquest {

/// The tree of a routine's callers, nearest first, across all the images. Its root is the routine itself.
Caller find_callers(CodeImage& image, const Routine& routine, const std::vector<CodeImage*>& images);

}  // namespace inquest
