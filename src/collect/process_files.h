#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/confined.h"
#include "model/process.h"

namespace inquest {

/// Opens a crashed process's binaries on behalf of the sandboxed child. It opens only ELF programs and libraries.
class ProcessFiles {
 public:
  /// Opens the process's root and mapped files, so that they stay readable after it ends. If `pid` is 0, the root is
  /// `sysroot`, or else this machine's root.
  ProcessFiles(ThreadId pid, const std::string& sysroot);

  std::optional<File> open(const std::string& path) const;

 private:
  void hold(const std::string& link, const std::string& root_path);

  File root_;
  /// A container's mounts disappear when its last process ends, unless its mount namespace is held open.
  File mounts_;
  Links links_ = Links::refuse;
  std::map<std::string, File> mapped_;
};

}  // namespace inquest
