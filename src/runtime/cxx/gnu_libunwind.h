#pragma once

#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// The address of GNU libunwind's setcontext, if that library is loaded as an unwinder for C++ exceptions and its
/// setcontext reads the saved context after it has moved the stack pointer. A signal can then overwrite the context.
std::optional<Address> find_unsafe_setcontext(ProcessImage& image);

}  // namespace inquest
