#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file_draft.h"

namespace inquest {

/// Output of any length, to a file or to standard output ("-"). A file is replaced only once the content is complete.
/// Errors name the file.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  void write(std::string_view text);
  void flush();
  /// When this returns, a file has reached the disk.
  void finish();

 private:
  std::string name_;
  std::optional<FileDraft> draft_;
  std::string pending_;
};

/// The same for content that is already in memory, without waiting for the disk.
void write_file(const std::string& path, std::string_view content);

}  // namespace inquest
