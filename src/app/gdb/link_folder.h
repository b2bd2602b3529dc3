#pragma once

#include "base/temporary_folder.h"
#include "binary/binary.h"
#include "model/process.h"

namespace inquest {

/// A temporary folder of links, through which gdb finds the files that inquest has found. Its own paths are plain
/// words, so no text from a dump gets into a command of gdb's.
class LinkFolder {
 public:
  /// Returns the path of the link to the module's own file; empty if it has none.
  std::string add(const Module& module, Binary& binary);
  /// Returns the script's path.
  std::string add_script(const std::string& commands);

  /// For gdb's sysroot, solib-search-path and debug-file-directory.
  std::string root() const { return folder_.path() / "root"; }
  std::string libraries() const { return folder_.path() / "libraries"; }
  std::string debug_files() const { return folder_.path() / "debug"; }

 private:
  TemporaryFolder folder_{"gdb"};
  std::size_t count_ = 0;
};

}  // namespace inquest
