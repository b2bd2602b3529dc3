#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace inquest {

/// INQUEST_SYMBOL_STORE, else inquest/symbols in the user's data folder; empty if the user has no home.
std::string default_symbol_store();

/// Where to look for a dump's programs and libraries, besides the paths that it records.
struct SearchPaths {
  std::string executable;
  std::string sysroot;
  std::vector<std::string> symbol_folders;
  /// The folder that `inquest symbols add` fills. It need not exist.
  std::string store = default_symbol_store();
  /// Whether the servers in DEBUGINFOD_URLS may be asked.
  bool debuginfod = false;
  /// If set, every path that a dump or its binaries name is opened through this function.
  std::function<std::optional<File>(const std::string& path)> open_recorded;
};

}  // namespace inquest
