#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/file.h"

namespace inquest {

/// Bytes that are read once, in order.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Fills `out`, unless the stream ends first.
  virtual std::size_t read(ByteSpan out) = 0;
  /// Why the stream ended early, if it did. The bytes before that point are valid.
  virtual std::string damage() const { return {}; }
};

/// Lets the start of a stream be examined before it is read.
class PeekableStream final : public Stream {
 public:
  explicit PeekableStream(std::unique_ptr<Stream> source);

  /// The first few kilobytes.
  std::string_view start() const { return as_text(start_); }
  std::size_t read(ByteSpan out) override;
  std::string damage() const override { return source_->damage(); }

 private:
  std::unique_ptr<Stream> source_;
  Bytes start_;
  std::size_t position_ = 0;
};

/// The content of a file or pipe, decompressed if it is zstd, lz4, xz or gzip. The file must outlive the stream.
/// A regular file is read from its start each time.
std::unique_ptr<PeekableStream> open_stream(const File& file);

/// Reads text that is in memory, and must outlive the stream.
std::unique_ptr<PeekableStream> stream_of_text(std::string_view text);

/// Reads the rest of a stream. Throws if that is more than `limit` bytes.
std::string read_all(Stream& stream, std::uint64_t limit);

}  // namespace inquest
