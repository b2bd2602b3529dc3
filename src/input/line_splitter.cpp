#include "input/line_splitter.h"

#include <algorithm>
#include <utility>

namespace inquest {
namespace {

constexpr std::size_t block_size = 256 << 10;

std::size_t find_line_end(std::string_view text) {
  const std::size_t feed = text.find('\n');
  return std::min(feed, text.substr(0, feed).find('\r'));
}

}  // namespace

LineSplitter::LineSplitter(PeekableStream& stream, std::size_t max_size) : reader_(stream), max_size_(max_size) {}

std::optional<std::string_view> LineSplitter::next() {
  for (std::size_t searched = 0;;) {
    if (start_ < buffer_.size() && std::exchange(after_return_, false) && buffer_[start_] == '\n') ++start_;
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    const std::size_t found = find_line_end(rest.substr(searched));
    const bool ends = found != std::string_view::npos;
    const std::string_view line = rest.substr(0, ends ? searched + found : rest.size());
    searched = line.size();
    if (ends || skipping_ || line.size() > max_size_) {
      after_return_ = ends && rest[line.size()] == '\r';
      start_ += line.size() + (ends ? 1 : 0);
      searched = 0;
      if (!std::exchange(skipping_, !ends)) {
        ++number_;
        return line;
      }
      if (ends) continue;
    }
    buffer_.erase(0, std::exchange(start_, 0));
    if (reader_.append_to(buffer_, block_size)) continue;
    if (buffer_.empty()) return std::nullopt;
    buffer_ += '\n';
  }
}

}  // namespace inquest
