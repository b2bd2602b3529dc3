#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "input/byte_source.h"

namespace inquest {

struct FrameIndex {
  /// Where each frame starts in the file, and where the last one ends.
  std::vector<std::uint64_t> offsets = {0};
  /// The uncompressed size of those frames.
  std::uint64_t content_size = 0;
};

/// Bytes stored in a file as small zstd frames, which allows random access. The file is valid zstd.
class SeekableZstdFile final : public ByteSource {
 public:
  /// Uses a temporary file, which is created when it is first needed.
  SeekableZstdFile() = default;
  /// Uses an empty file, which may grow to `max_file_size` bytes.
  SeekableZstdFile(File file, std::uint64_t max_file_size)
      : file_(std::make_shared<File>(std::move(file))), max_file_size_(max_file_size) {}
  /// Uses part of a shared file. To append, the index must end where the file ends.
  SeekableZstdFile(std::shared_ptr<const File> file, FrameIndex index)
      : file_(std::move(file)), index_(std::move(index)) {}

  /// Once there is a `problem`, further bytes are dropped.
  void append(ByteView bytes);
  /// Writes the last frame. Nothing may be appended afterwards.
  void finish();
  /// Writes nothing more to the file, as if it had reached its size limit.
  void stop_writing() { max_file_size_ = index_.offsets.back(); }

  const std::string& problem() const { return problem_; }
  const FrameIndex& index() const { return index_; }

  std::size_t read_at(std::uint64_t offset, ByteSpan out) override;
  std::uint64_t size() override { return index_.content_size + pending_.size(); }

 private:
  void write_frame();
  ByteView frame(std::size_t number);

  std::shared_ptr<const File> file_;
  std::uint64_t max_file_size_ = UINT64_MAX;
  FrameIndex index_;
  Bytes pending_;
  std::string problem_;
  std::size_t cached_number_ = SIZE_MAX;
  Bytes cached_;
};

}  // namespace inquest
