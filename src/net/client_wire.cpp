#include "net/client_wire.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace inquest {
namespace {

constexpr std::size_t longest_line = 8 << 10;
constexpr std::size_t longest_head = 64 << 10;

template <typename Call>
ssize_t until_not_interrupted(const Call& call) {
  for (;;) {
    errno = 0;
    const ssize_t result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

}  // namespace

bool ClientWire::overran() const {
  return line_size_ > longest_line || lines_size_ > longest_head;
}

ssize_t ClientWire::receive() {
  return until_not_interrupted([&]() -> ssize_t {
    return tls_ != nullptr ? SSL_read(tls_, buffer_.data(), static_cast<int>(buffer_.size()))
                           : recv(socket_, buffer_.data(), buffer_.size(), 0);
  });
}

ssize_t ClientWire::read(char* out, std::size_t size) {
  if (overran()) return -1;
  if (pending_.empty()) {
    const ssize_t count = receive();
    if (count <= 0) return count;
    pending_ = {buffer_.data(), static_cast<std::size_t>(count)};
  }
  const bool is_of_a_line = size == 1;
  line_size_ = is_of_a_line && pending_.front() != '\n' ? line_size_ + 1 : 0;
  lines_size_ = is_of_a_line ? lines_size_ + 1 : 0;
  size = pending_.copy(out, size);
  pending_.remove_prefix(size);
  return static_cast<ssize_t>(size);
}

ssize_t ClientWire::write(const char* bytes, std::size_t size) {
  return until_not_interrupted([&]() -> ssize_t {
    if (tls_ == nullptr) return send(socket_, bytes, size, MSG_NOSIGNAL);
    const int count = SSL_write(tls_, bytes, static_cast<int>(std::min<std::size_t>(size, INT_MAX)));
    return count > 0 ? count : -1;
  });
}

}  // namespace inquest
