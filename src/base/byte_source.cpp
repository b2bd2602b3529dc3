#include "base/byte_source.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "base/compression.h"
#include "base/inflating_stream.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 16 << 10;

class PlainSource final : public ByteSource {
 public:
  explicit PlainSource(File file) : file_(std::move(file)) {}
  std::size_t read_at(std::uint64_t offset, ByteSpan out) override { return file_.read_at(offset, out); }
  std::uint64_t size() override { return file_.size(); }

 private:
  File file_;
};

/// Keeps the blocks that are expected or were lately read, and starts the stream again for any other.
class RereadSource final : public ByteSource {
 public:
  explicit RereadSource(File file) : file_(std::move(file)) {}

  std::size_t read_at(std::uint64_t offset, ByteSpan out) override {
    std::size_t done = 0;
    while (done < out.size()) {
      const Bytes* block = fetch((offset + done) / block_size);
      const std::size_t within = (offset + done) % block_size;
      if (block == nullptr || within >= block->size()) break;
      const std::size_t count = std::min(out.size() - done, block->size() - within);
      std::copy_n(block->data() + within, count, out.data() + done);
      done += count;
    }
    return done;
  }

  void expect(const std::vector<Range>& ranges) override {
    for (const Range& range : ranges) {
      for (std::uint64_t index = range.start / block_size; index < (range.end - 1) / block_size + 1; ++index) {
        if (range.size() == 0 || expected_.size() >= max_expected) break;
        expected_.insert(index);
      }
    }
  }

  std::uint64_t size() override {
    while (!size_) advance(false);
    return *size_;
  }

 private:
  static constexpr std::size_t max_expected = (160 << 20) / block_size;
  static constexpr std::size_t max_recent = (48 << 20) / block_size;
  /// What lies round a wanted block is likely to be wanted next, and going back costs a whole pass.
  static constexpr std::uint64_t neighbours = (1 << 20) / block_size;

  const Bytes* fetch(std::uint64_t index) {
    if (!blocks_.contains(index)) {
      if (size_ && index > *size_ / block_size) return nullptr;
      if (index < next_) stream_.reset();
      bool more = true;
      while (more && (!stream_ || next_ <= index)) more = advance((stream_ ? next_ : 0) + neighbours >= index);
    }
    const auto found = blocks_.find(index);
    return found == blocks_.end() ? nullptr : &found->second;
  }

  bool advance(bool wanted) {
    if (!stream_) {
      stream_ = open_stream(file_);
      next_ = 0;
    }
    const std::size_t count = stream_->read(scratch_);
    const std::uint64_t index = next_++;
    if (count < block_size && !size_) size_ = index * block_size + count;
    const bool expected = expected_.contains(index);
    if ((wanted || expected) && blocks_.try_emplace(index, scratch_.data(), scratch_.data() + count).second) {
      if (!expected) recent_.push_back(index);
    }
    if (recent_.size() > max_recent) {
      if (!expected_.contains(recent_.front())) blocks_.erase(recent_.front());
      recent_.pop_front();
    }
    return count == block_size;
  }

  File file_;
  std::unique_ptr<Stream> stream_;
  std::uint64_t next_ = 0;
  std::optional<std::uint64_t> size_;
  Bytes scratch_ = Bytes(block_size);
  std::unordered_map<std::uint64_t, Bytes> blocks_;
  std::unordered_set<std::uint64_t> expected_;
  std::deque<std::uint64_t> recent_;
};

File spool(Stream& stream) {
  File file = File::temporary();
  Bytes chunk(1 << 20);
  while (const std::size_t count = stream.read(chunk)) file.write(compress(ByteView(chunk).first(count)));
  return file;
}

}  // namespace

OpenInput open_input(const std::string& path) {
  OpenInput input{std::make_unique<File>(File::open(path)), nullptr};
  input.stream = open_stream(*input.file);
  return input;
}

std::unique_ptr<ByteSource> random_access(OpenInput input) {
  if (!input.file->is_regular()) return std::make_unique<RereadSource>(spool(*input.stream));
  Bytes start(8);
  start.resize(input.file->read_at(0, start));
  if (is_compressed(as_text(start))) return std::make_unique<RereadSource>(std::move(*input.file));
  return std::make_unique<PlainSource>(std::move(*input.file));
}

}  // namespace inquest
