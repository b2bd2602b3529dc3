#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/confined.h"
#include "model/process.h"

namespace inquest {

/// Opens a crashed process's binaries for a parser that may not. It gives nothing but ELF programs and libraries.
class ProcessFiles {
 public:
  /// Takes hold of the process's root and mapped files, which outlast it. With no process (0), the root is `sysroot`,
  /// or else this machine's.
  ProcessFiles(ThreadId pid, const std::string& sysroot);

  std::optional<File> open(const std::string& path) const;

 private:
  void hold(const std::string& link, const std::string& root_path);

  File root_;
  /// A container's mounts are undone when its last process ends, unless this is held.
  File mounts_;
  Links links_ = Links::refuse;
  std::map<std::string, File> mapped_;
};

}  // namespace inquest
