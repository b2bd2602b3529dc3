#pragma once

#include "locate/searched_files.h"

namespace inquest {

/// The tree of a routine's callers, nearest first, across all the files. Its root is the routine itself.
Caller find_callers(CodeImage& image, const Routine& routine, SearchedFiles& files);

}  // namespace inquest
