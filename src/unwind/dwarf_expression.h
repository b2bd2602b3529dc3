#pragma once

#include <optional>

#include "dump/process_image.h"
#include "model/unwind_rule.h"

namespace inquest {

/// Evaluates the branch-free expressions that call frame information uses. Nothing if an input is not known.
std::optional<std::uint64_t> evaluate(const DwarfExpression& expression, const Registers& registers,
                                      std::optional<Address> cfa, ProcessImage& image);

}  // namespace inquest
