#pragma once

#include <string>
#include <vector>

#include "model/results.h"

namespace inquest {

/// Copies binaries and symbol files into the store, from files, folders, tars and Debian packages.
SymbolsResult add_symbols(const std::vector<std::string>& paths, const std::string& store);

}  // namespace inquest
