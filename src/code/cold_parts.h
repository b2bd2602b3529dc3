#pragma once

#include <vector>

#include "code/function_code.h"
#include "model/frame.h"

namespace inquest {

/// Compilers move a function's unlikely paths far from the rest, under a local symbol that stripping removes. This
/// gives such a frame, if it is among the innermost, the name of the function that its caller called.
void name_cold_parts(ProcessImage& image, const RawStack& stack, std::vector<Frame>& frames);

/// Whether the code at `place` is in such a part: one that starts with its function's frame already on the stack.
bool is_cold_part(ProcessImage& image, Address place);

}  // namespace inquest
