#pragma once

#include <string>
#include <vector>

namespace inquest {

/// Where to look for a dump's programs and libraries, besides the paths that it records.
struct SearchPaths {
  std::string executable;
  std::string sysroot;
  std::vector<std::string> symbol_folders;
};

}  // namespace inquest
