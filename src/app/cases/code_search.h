#pragma once

#include "binary/search/search_paths.h"
#include "diagnose/text/module_placer.h"

namespace inquest {

/// `locate`'s search, in the files that the user gave. It finds only bytes that stand in exactly one place.
CodeSearch code_search_in(const SearchPaths& paths);

}  // namespace inquest
