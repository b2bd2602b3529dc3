#include "logs/line_reader.h"

#include <algorithm>

#include "base/byte_finder.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 128 << 10;
constexpr std::size_t longest_line = 64 << 20;
constexpr auto npos = std::string::npos;
constexpr std::string_view prompt_start = "--Type <";

/// The length of the terminal escape at the start of `text`; 0 if its end has not been read yet.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return 0;
  if (text[1] != '[') return text[1] == '(' && text.size() > 2 ? 3 : 1;
  for (std::size_t i = 2; i < text.size(); ++i) {
    if (text[i] < 0x20 || text[i] > 0x3f) return text[i] == '\n' ? i : i + 1;
  }
  return 0;
}

void remove_escapes_and_returns(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (const std::size_t length = c == '\033' ? escape_length(std::string_view(text).substr(i)) : 0) {
      i += length - 1;
      continue;
    }
    if (c == '\r' && i + 1 < text.size()) {
      if (text[i + 1] == '\n' || text[i + 1] == '\r') continue;
      c = '\n';
    }
    text[kept++] = c;
  }
  text.resize(kept);
}

/// A prompt can fall in the middle of a line, so the line end that follows it goes too.
void remove_pager_prompts(std::string& text) {
  std::string kept;
  std::size_t from = 0;
  std::size_t line_end = 0;
  for (std::size_t at = text.find(prompt_start); at != npos; at = text.find(prompt_start, std::max(from, at + 1))) {
    const std::size_t close = text.find("--", at + 2);
    if (line_end <= at) line_end = text.find('\n', at);
    if (line_end == npos) break;
    if (close > line_end) continue;
    const std::size_t after = text.find_first_not_of('-', close);
    constexpr std::size_t longest_reply = 80;
    const std::string_view rest = std::string_view(text).substr(after, line_end - after);
    const bool only_a_reply = rest.size() <= longest_reply && trim(rest).size() <= 1;
    kept.append(text, from, at - from - (at > from && text[at - 1] == '-' ? 1 : 0));
    from = only_a_reply ? line_end + 1 : after;
  }
  if (from > 0) text = kept.append(text, from);
}

}  // namespace

void LineReader::clean() {
  if (buffer_.find('\033') != npos || buffer_.find('\r') != npos) remove_escapes_and_returns(buffer_);
  replace_no_break_spaces(buffer_);
  if (ByteFinder(as_bytes(prompt_start), as_bytes(buffer_)).find(0)) remove_pager_prompts(buffer_);
}

std::optional<std::string_view> LineReader::next_block() {
  buffer_.erase(0, handed_out_);
  for (handed_out_ = 0; handed_out_ == 0 && !ended_;) {
    if (buffer_.size() > longest_line) fail("a line is longer than the limit of {} bytes", with_commas(longest_line));
    // Doubling keeps a very long line from being cleaned again for each block.
    ended_ = !reader_.append_to(buffer_, std::max(block_size, buffer_.size()));
    if (ended_ && !buffer_.empty()) buffer_ += '\n';
    clean();
    handed_out_ = buffer_.rfind('\n') + 1;
  }
  if (handed_out_ == 0) return std::nullopt;
  return std::string_view(buffer_).substr(0, handed_out_);
}

}  // namespace inquest
