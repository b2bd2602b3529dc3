#pragma once

#include <string>

#include "model/folded.h"
#include "model/results.h"

namespace inquest {

/// The page of `inquest stacks --html`, as one self-contained file.
std::string stacks_page(const FoldedStacks& stacks, const Warnings& warnings);

}  // namespace inquest
