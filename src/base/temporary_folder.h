#pragma once

#include <filesystem>
#include <string_view>

namespace inquest {

/// A folder in TMPDIR that only this user can enter. It is removed with its content.
class TemporaryFolder {
 public:
  /// `purpose` becomes part of its name.
  explicit TemporaryFolder(std::string_view purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace inquest
