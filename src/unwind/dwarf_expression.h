#pragma once

#include <optional>

#include "binary/unwind_rule.h"
#include "dump/process_image.h"

namespace inquest {

/// Evaluates the branch-free expressions that call frame information uses. Nothing if an input is not known.
std::optional<std::uint64_t> evaluate(const DwarfExpression& expression, const Registers& registers,
                                      std::optional<Address> cfa, ProcessImage& image);

}  // namespace inquest
