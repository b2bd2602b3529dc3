#pragma once

#include "app/cases/analyser.h"
#include "model/results.h"

namespace inquest {

/// The source round the innermost line of the program's own. The file is looked for where it was compiled, in the
/// sysroot, and under each of `folders`. One that may not be the file that was compiled gives a warning instead.
std::optional<SourceExcerpt> find_source_excerpt(const Case& shown, Analyser& analyser,
                                                 const std::vector<std::string>& folders, Warnings& warnings);

}  // namespace inquest
