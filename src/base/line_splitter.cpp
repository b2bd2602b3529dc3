#include "base/line_splitter.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 256 << 10;

std::size_t find_line_end(std::string_view text) {
  const std::size_t feed = text.find('\n');
  return std::min(feed, text.substr(0, feed).find('\r'));
}

}  // namespace

LineSplitter::LineSplitter(PeekableStream& stream, std::size_t longest)
    : stream_(stream), longest_(longest), encoding_(detect_encoding(stream.start())) {
  Bytes mark(encoding_.mark_size);
  stream_.read(mark);
}

bool LineSplitter::read_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  const bool is_utf16 = encoding_.encoding != Encoding::bytes;
  std::string& target = is_utf16 ? undecoded_ : buffer_;
  const std::size_t have = target.size();
  target.resize(have + block_size);
  const std::size_t count = stream_.read({reinterpret_cast<std::uint8_t*>(target.data()) + have, block_size});
  target.resize(have + count);
  if (is_utf16) undecoded_.erase(0, append_from_utf16(undecoded_, encoding_.encoding, buffer_));
  return count > 0;
}

std::optional<std::string_view> LineSplitter::next() {
  for (std::size_t searched = 0;;) {
    if (start_ < buffer_.size() && std::exchange(after_return_, false) && buffer_[start_] == '\n') ++start_;
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    const std::size_t found = find_line_end(rest.substr(searched));
    const bool ends = found != std::string_view::npos;
    const std::string_view line = rest.substr(0, ends ? searched + found : rest.size());
    searched = line.size();
    if (ends || skipping_ || line.size() > longest_) {
      after_return_ = ends && rest[line.size()] == '\r';
      start_ += line.size() + (ends ? 1 : 0);
      searched = 0;
      if (!std::exchange(skipping_, !ends)) {
        ++number_;
        return line;
      }
      if (ends) continue;
    }
    if (read_more()) continue;
    if (buffer_.empty()) return std::nullopt;
    buffer_ += '\n';
  }
}

}  // namespace inquest
