#pragma once

#include <string>
#include <vector>

#include "input/byte_source.h"

namespace inquest {

/// Bytes kept in a file as small zstd frames, so that any of them can be read again quickly. The file is valid zstd.
class SeekableZstdFile final : public ByteSource {
 public:
  /// In a temporary file, which is made when it is first needed.
  SeekableZstdFile() = default;
  /// In an empty file, which may take `max_file_size` bytes.
  SeekableZstdFile(File file, std::uint64_t max_file_size) : file_(std::move(file)), max_file_size_(max_file_size) {}

  /// Once there is a `problem`, further bytes are dropped.
  void append(ByteView bytes);
  /// Writes out the last frame. Nothing may be appended after it.
  void finish();
  const std::string& problem() const { return problem_; }

  std::size_t read_at(std::uint64_t offset, ByteSpan out) override;
  std::uint64_t size() override { return written_ + pending_.size(); }

 private:
  void write_frame();
  ByteView frame(std::size_t index);

  File file_;
  std::uint64_t max_file_size_ = UINT64_MAX;
  /// Where each frame starts in the file, and where the last one ends.
  std::vector<std::uint64_t> offsets_ = {0};
  std::uint64_t written_ = 0;
  Bytes pending_;
  std::string problem_;
  std::size_t cached_index_ = SIZE_MAX;
  Bytes cached_;
};

}  // namespace inquest
