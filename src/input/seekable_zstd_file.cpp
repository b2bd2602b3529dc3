#include "input/seekable_zstd_file.h"

#include <algorithm>

#include "base/compression.h"

namespace inquest {
namespace {

constexpr std::size_t frame_size = 256 << 10;

/// Most of a large core is untouched pages, so a frame of zeros is compressed only once.
Bytes compress_frame(ByteView plain) {
  static const Bytes zeros(frame_size);
  if (plain.size() != frame_size || std::memcmp(plain.data(), zeros.data(), frame_size) != 0) return compress(plain);
  static const Bytes compressed_zeros = compress(zeros);
  return compressed_zeros;
}

}  // namespace

void SeekableZstdFile::append(ByteView bytes) {
  while (!bytes.empty() && problem_.empty()) {
    const ByteView part = bytes.first(std::min(bytes.size(), frame_size - pending_.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (pending_.size() == frame_size) write_frame();
  }
}

void SeekableZstdFile::finish() {
  if (!pending_.empty() && problem_.empty()) write_frame();
}

void SeekableZstdFile::write_frame() {
  try {
    const Bytes compressed = compress_frame(pending_);
    const std::uint64_t end = index_.offsets.back() + compressed.size();
    if (end > max_file_size_) fail("it exceeded the limit of {} bytes", max_file_size_);
    if (!file_) file_ = std::make_shared<File>(File::temporary());
    file_->write(compressed);
    index_.offsets.push_back(end);
    index_.content_size += pending_.size();
    pending_.clear();
  } catch (const Error& error) {
    problem_ = fmt::format("a temporary copy could not be kept: {}", error.what());
  }
}

ByteView SeekableZstdFile::frame(std::size_t number) {
  const std::vector<std::uint64_t>& offsets = index_.offsets;
  if (number + 1 >= offsets.size()) return number + 1 == offsets.size() ? ByteView(pending_) : ByteView();
  if (number != cached_number_) {
    Bytes compressed(offsets[number + 1] - offsets[number]);
    compressed.resize(file_->read_at(offsets[number], compressed));
    cached_ = decompress(compressed, frame_size);
    cached_number_ = number;
  }
  return cached_;
}

std::size_t SeekableZstdFile::read_at(std::uint64_t offset, ByteSpan out) {
  return copy_from_blocks(offset, out, frame_size, [this](std::size_t number) { return frame(number); });
}

}  // namespace inquest
