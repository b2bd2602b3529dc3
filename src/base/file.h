#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace inquest {

/// An owned file descriptor. Errors give only the cause; the caller adds the file's name.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// Opens a file or a pipe for reading; "-" is standard input.
  static File open(const std::string& path);
  /// For paths from untrusted input: refuses devices and pipes, which could block.
  static std::optional<File> open_regular(const std::string& path);
  /// An empty, unnamed file that disappears when it is closed.
  static File temporary();

  int descriptor() const { return descriptor_; }
  bool is_regular() const;
  std::uint64_t size() const;
  std::int64_t modified_time() const;
  bool is_newer_than(const File& other) const;

  /// Both fill `out`, unless the file ends first.
  std::size_t read(ByteSpan out) const;
  std::size_t read_at(std::uint64_t offset, ByteSpan out) const;
  void write(ByteView bytes) const;

 private:
  int descriptor_ = -1;
};

/// A whole regular file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const File& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  ByteView bytes() const { return bytes_; }
  /// Lets the kernel take back the pages that were read. They are read again when they are next used.
  void release_pages() const;

 private:
  ByteView bytes_;
};

/// Reads a whole file or pipe, and refuses one of more than `limit` bytes.
std::string read_file(const std::string& path, std::uint64_t limit);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);

}  // namespace inquest
