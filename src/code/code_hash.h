#pragma once

#include <string>

#include "code/function_code.h"

namespace inquest {

/// A hash of the function that ran at `place`, which stays the same when other parts of the program change and move it.
/// Empty if the code is missing.
std::string hash_of_function(ProcessImage& image, const FrameCode& code, Address place);

}  // namespace inquest
