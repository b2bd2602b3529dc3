#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace inquest {

/// Output of any length, to a file or to standard output ("-"). A file is replaced only once the content is complete.
/// Errors name it.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void flush();
  /// When this returns, a file has reached the disk.
  void finish();

 private:
  [[noreturn]] void fail_to_write() const;

  std::string name_;
  std::string draft_;
  File file_;
  std::string pending_;
};

}  // namespace inquest
