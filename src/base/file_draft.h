#pragma once

#include <string>

#include "base/file.h"

namespace inquest {

/// New content for a file, which takes the old one's place only once it is complete. A device, pipe or link is written
/// directly. Errors give the cause alone.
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
