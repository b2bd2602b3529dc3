#pragma once

#include <vector>

#include "locate/images/code_image.h"

namespace inquest {

/// The tree of a routine's callers, nearest first, across all the images. Its root is the routine itself.
Caller find_callers(CodeImage& image, const Routine& routine, const std::vector<CodeImage*>& images);

/// The inline chain at an address, innermost first, whose last entry is named as the routine is.
std::vector<SourcePlace> source_chain(CodeImage& image, Address address, const std::string& routine);

}  // namespace inquest
