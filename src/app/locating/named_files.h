#pragma once

#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "model/locate_result.h"

namespace inquest {

/// The files that a snippet's own module may be: in the working folder, at its path, in the usual folders or in the
/// symbol store. Throws if there is none.
std::vector<std::string> files_named_by(const Snippet& snippet, const SearchPaths& paths);

}  // namespace inquest
