#pragma once

#include "binary/pe/pe_file.h"

namespace inquest {

/// The rule at an address in x64 Windows code. `function` is its entry in the unwind table; a leaf has none.
/// Throws if the table is damaged.
UnwindRule x64_unwind_rule(const PeFile& file, const RuntimeFunction* function, Address address);

}  // namespace inquest
