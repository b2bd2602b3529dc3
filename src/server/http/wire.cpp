#include "server/http/wire.h"

#include <algorithm>

#include "base/text.h"
#include "server/http/exchange.h"

namespace inquest {
namespace {

constexpr std::size_t longest_head = 32 << 10;

/// Ranges are not served, and the library would match one against a regular expression that recurses for each byte.
std::string without_ranges(std::string_view head) {
  std::string kept;
  for (const std::string_view line : split(head.substr(0, head.size() - 1), '\n')) {
    if (!to_lower(line.substr(0, 6)).starts_with("range:")) kept.append(line).append("\n");
  }
  return kept;
}

}  // namespace

bool Wire::receive_more() {
  buffer_.erase(0, std::exchange(position_, 0));
  std::array<char, 32 << 10> received;
  const std::size_t size = connection_.read(received);
  buffer_.append(received.data(), size);
  return size > 0;
}

bool Wire::receive_head() {
  constexpr std::string_view blank_line = "\n\r\n";
  connection_.renew_patience();
  buffer_.erase(0, std::exchange(position_, 0));
  std::size_t end = 0;
  while ((end = buffer_.find(blank_line)) == std::string::npos && buffer_.size() <= longest_head) {
    if (buffer_.starts_with('\x16')) throw Refusal(400, "this server does not speak TLS; use http://");
    if (receive_more()) continue;
    if (connection_.timed_out() && !buffer_.empty()) throw Refusal(408, "the request arrived too slowly");
    return false;
  }
  if (end > longest_head) throw Refusal(431, "the request line and headers are longer than 32 KiB");
  end += blank_line.size();
  const std::string head = without_ranges(std::string_view(buffer_).substr(0, end));
  buffer_.replace(0, end, head);
  allowance_ = head.size();
  return true;
}

ssize_t Wire::read(char* out, std::size_t size) {
  constexpr std::size_t tail_size = 5;
  if (allowance_ == 0 || (position_ == buffer_.size() && !receive_more())) return -1;
  size = buffer_.copy(out, std::min(size, allowance_), position_);
  position_ += size;
  allowance_ -= size;
  tail_.append(std::string_view(out, size).substr(saturating_sub(size, tail_size)));
  tail_.erase(0, saturating_sub(tail_.size(), tail_size));
  return static_cast<ssize_t>(size);
}

ssize_t Wire::write(const char* bytes, std::size_t size) {
  connection_.renew_patience();
  return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
}

}  // namespace inquest
