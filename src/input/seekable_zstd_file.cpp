#include "input/seekable_zstd_file.h"

#include <algorithm>

#include "base/compression.h"

namespace inquest {
namespace {

constexpr std::size_t frame_size = 256 << 10;

/// Most of a large core is pages that were never touched.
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
    if (compressed.size() > max_file_size_ - offsets_.back()) fail("it passed the limit of {} bytes", max_file_size_);
    if (file_.descriptor() < 0) file_ = File::temporary();
    file_.write(compressed);
    offsets_.push_back(offsets_.back() + compressed.size());
    written_ += pending_.size();
    pending_.clear();
  } catch (const Error& error) {
    problem_ = fmt::format("a temporary copy could not be kept: {}", error.what());
  }
}

ByteView SeekableZstdFile::frame(std::size_t index) {
  if (index + 1 >= offsets_.size()) return index + 1 == offsets_.size() ? ByteView(pending_) : ByteView();
  if (index != cached_index_) {
    Bytes compressed(offsets_[index + 1] - offsets_[index]);
    compressed.resize(file_.read_at(offsets_[index], compressed));
    cached_ = decompress(compressed, frame_size);
    cached_index_ = index;
  }
  return cached_;
}

std::size_t SeekableZstdFile::read_at(std::uint64_t offset, ByteSpan out) {
  return copy_from_blocks(offset, out, frame_size, [this](std::size_t index) { return frame(index); });
}

}  // namespace inquest
