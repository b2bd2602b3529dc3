#include "logs/line_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/terminal_codes.h"
#include "base/text.h"
#include "logs/log_cleaner.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 128 << 10;
constexpr std::size_t max_line_size = 64 << 20;

/// Turns CRLF and CR into LF. A CR at the very end is kept until the next byte is known.
void normalise_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    const bool is_return = text[i] == '\r' && i + 1 < text.size();
    if (is_return && (text[i + 1] == '\n' || text[i + 1] == '\r')) continue;
    text[kept++] = is_return ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::optional<std::string_view> LineReader::next_block() {
  buffer_.erase(0, returned_size_);
  for (returned_size_ = 0; returned_size_ == 0 && !ended_;) {
    if (buffer_.size() > max_line_size) fail("a line is longer than the limit of {} bytes", with_commas(max_line_size));
    // Doubling keeps a very long line from being cleaned again for each block.
    ended_ = !reader_.append_to(buffer_, std::max(block_size, buffer_.size()));
    if (ended_ && !buffer_.empty()) buffer_ += '\n';
    // Records are JSON, which cannot contain a raw CR or escape, so these two steps cannot alter a record.
    normalise_line_ends(buffer_);
    remove_terminal_codes(buffer_);
    clean_log_text(buffer_, record_mark_);
    returned_size_ = buffer_.rfind('\n') + 1;
  }
  if (returned_size_ == 0) return std::nullopt;
  return std::string_view(buffer_).substr(0, returned_size_);
}

}  // namespace inquest
