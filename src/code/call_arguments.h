#pragma once

#include <optional>

#include "dump/process_image.h"
#include "unwind/unwinder.h"

namespace inquest {

/// The integer or pointer that was argument `index` of the call that made `stack.frames[callee]`, without debug
/// information. The callee may have put it aside, or the caller's code may show how it was made. Only the low `size`
/// bytes are given.
std::optional<std::uint64_t> call_argument(ProcessImage& image, const RawStack& stack, std::size_t callee,
                                           std::size_t index, unsigned size);

}  // namespace inquest
