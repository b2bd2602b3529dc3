#pragma once

#include <optional>

#include "dump/process_image.h"
#include "model/unwind_rule.h"

namespace inquest {

/// Evaluates an expression on integers (DWARF 5, section 2.5). Nothing if an input is not known. Branches and
/// conversions must have been resolved, as in a LocationPiece.
std::optional<std::uint64_t> evaluate(const DwarfExpression& expression, const Registers& registers,
                                      std::optional<Address> cfa, ProcessImage& image);

}  // namespace inquest
