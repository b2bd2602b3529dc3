#include "input/stream.h"

#include <algorithm>

#include "input/inflating_stream.h"

namespace inquest {
namespace {

class TextStream final : public Stream {
 public:
  explicit TextStream(std::string_view text) : rest_(as_bytes(text)) {}

  std::size_t read(ByteSpan out) override {
    const std::size_t count = std::min(out.size(), rest_.size());
    std::copy_n(rest_.begin(), count, out.begin());
    rest_ = rest_.subspan(count);
    return count;
  }

 private:
  ByteView rest_;
};

class FileStream final : public Stream {
 public:
  explicit FileStream(const File& file) : file_(file), regular_(file.is_regular()) {}

  std::size_t read(ByteSpan out) override {
    const std::size_t count = regular_ ? file_.read_at(position_, out) : file_.read(out);
    position_ += count;
    return count;
  }

 private:
  const File& file_;
  bool regular_;
  std::uint64_t position_ = 0;
};

}  // namespace

PeekableStream::PeekableStream(std::unique_ptr<Stream> source) : source_(std::move(source)), start_(4096) {
  start_.resize(source_->read(start_));
}

std::size_t PeekableStream::read(ByteSpan out) {
  const std::size_t replayed = std::min(out.size(), start_.size() - position_);
  std::copy_n(start_.data() + position_, replayed, out.data());
  position_ += replayed;
  return replayed + (replayed < out.size() ? source_->read(out.subspan(replayed)) : 0);
}

std::unique_ptr<PeekableStream> open_stream(const File& file) {
  auto raw = std::make_unique<PeekableStream>(std::make_unique<FileStream>(file));
  if (!is_compressed(raw->start())) return raw;
  return std::make_unique<PeekableStream>(inflating_stream(std::move(raw)));
}

std::unique_ptr<PeekableStream> stream_of_text(std::string_view text) {
  return std::make_unique<PeekableStream>(std::make_unique<TextStream>(text));
}

std::string read_all(Stream& stream, std::uint64_t limit) {
  std::string content;
  Bytes chunk(65536);
  while (const std::size_t count = stream.read(chunk)) {
    content += as_text(ByteView(chunk).first(count));
    if (content.size() > limit) fail("it is larger than the limit of {} bytes", limit);
  }
  if (!stream.damage().empty()) throw Error(stream.damage());
  return content;
}

}  // namespace inquest
