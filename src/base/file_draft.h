#pragma once

#include <string>

#include "base/file.h"

namespace inquest {

/// Replaces a file atomically, by writing a temporary file and renaming it. Symbolic links are followed. A device, a
/// pipe or an open descriptor such as /dev/stdout is written directly. Errors give only the cause.
class FileDraft {
 public:
  explicit FileDraft(std::string path);
  FileDraft(const FileDraft&) = delete;
  FileDraft& operator=(const FileDraft&) = delete;
  ~FileDraft();

  const File& file() const { return file_; }
  /// Waits until what was written has reached the disk.
  void sync() const;
  void put_in_place();

 private:
  std::string path_;
  std::string draft_path_;
  File file_;
};

}  // namespace inquest
