#include "input/streamed_source.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "input/seekable_zstd_file.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 16 << 10;
constexpr std::size_t max_expected = (160 << 20) / block_size;
constexpr std::size_t max_recent = (32 << 20) / block_size;
/// The blocks just before a requested one are likely to be read next, and seeking backwards costs a whole pass.
constexpr std::uint64_t blocks_kept_before = (1 << 20) / block_size;
constexpr std::uint64_t max_content_size = 1ULL << 40;

class StreamedSource final : public ByteSource {
 public:
  explicit StreamedSource(OpenInput input)
      : stream_(std::move(input.stream)),
        facts_(std::move(input.facts)),
        reopen_(std::move(input.reopen)),
        copy_(std::move(input.copy)) {
    if (!reopen_ && !copy_) copy_ = std::make_shared<SeekableZstdFile>();
  }

  std::size_t read_at(std::uint64_t offset, ByteSpan out) override {
    return copy_from_blocks(offset, out, block_size, [this](std::uint64_t index) { return fetch(index); });
  }

  bool is_sequential() const override { return true; }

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
  ByteView fetch(std::uint64_t index) {
    if (const auto kept = blocks_.find(index); kept != blocks_.end()) return kept->second;
    if (size_ && index > *size_ / block_size) return {};
    if (index < next_ && copy_) {
      const std::size_t count = copy_->read_at(index * block_size, scratch_);
      if (count > 0 || copy_->problem().empty()) return ByteView(scratch_).first(count);
      if (!reopen_) {
        facts_->damage = "part of it could not be read, because " + copy_->problem();
        return {};
      }
    }
    if (index < next_) restart();
    while (next_ <= index && advance(next_ + blocks_kept_before >= index)) {
    }
    const auto found = blocks_.find(index);
    return found == blocks_.end() ? ByteView() : ByteView(found->second);
  }

  /// Each backward seek costs a pass, so the third pass makes a seekable copy.
  void restart() {
    stream_.reset();
    stream_ = reopen_();
    next_ = 0;
    if (++passes_ == 3) copy_ = std::make_shared<SeekableZstdFile>();
  }

  bool advance(bool wanted) {
    const std::uint64_t index = next_++;
    if (index > max_content_size / block_size) fail("it inflates to more than the limit of 1 TiB");
    const ByteView block = ByteView(scratch_).first(stream_->read(scratch_));
    if (copy_) copy_->append(block);
    if (block.size() < block_size && !size_) {
      size_ = index * block_size + block.size();
      if (std::string damage = stream_->damage(); !damage.empty()) facts_->damage = std::move(damage);
    }
    const bool expected = expected_.contains(index);
    if ((wanted || expected) && blocks_.try_emplace(index, block.begin(), block.end()).second) {
      if (!expected) recent_.push_back(index);
    }
    if (recent_.size() > max_recent) {
      if (!expected_.contains(recent_.front())) blocks_.erase(recent_.front());
      recent_.pop_front();
    }
    return block.size() == block_size;
  }

  std::unique_ptr<Stream> stream_;
  std::shared_ptr<WrapperFacts> facts_;
  std::function<std::unique_ptr<Stream>()> reopen_;
  std::shared_ptr<SeekableZstdFile> copy_;
  int passes_ = 1;
  std::uint64_t next_ = 0;
  std::optional<std::uint64_t> size_;
  Bytes scratch_ = Bytes(block_size);
  std::unordered_map<std::uint64_t, Bytes> blocks_;
  std::unordered_set<std::uint64_t> expected_;
  std::deque<std::uint64_t> recent_;
};

}  // namespace

std::unique_ptr<ByteSource> streamed_source(OpenInput input) {
  return std::make_unique<StreamedSource>(std::move(input));
}

}  // namespace inquest
