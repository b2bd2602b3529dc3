#pragma once

#include "values/stack_values.h"
#include "values/value_printer.h"

namespace inquest {

/// A case keeps the variables of this many frames at most, and of no more than fit in this many bytes of text.
constexpr std::size_t max_frames_with_variables = 64;
constexpr std::size_t max_variables_size = 64 << 10;

/// Fills in the variables of `frames`, which name the stack of `values`. Returns how many fitted within the bounds.
std::size_t read_variables(StackValues& values, ValuePrinter& printer, std::vector<Frame>& frames);

}  // namespace inquest
