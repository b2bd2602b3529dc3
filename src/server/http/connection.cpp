#include "server/http/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace inquest {
namespace {

/// So the slowest client that is served moves 4,000 bytes a second.
constexpr std::chrono::microseconds time_earned_by_a_byte{250};

}  // namespace

Connection::Connection(File socket, std::string peer, const TlsContext& tls, std::chrono::seconds patience)
    : socket_(std::move(socket)), peer_(std::move(peer)), patience_(patience) {
  if (!tls) return;
  tls_.reset(SSL_new(tls.get()), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.descriptor()) != 1) fail("cannot start TLS on a connection");
  SSL_set_accept_state(tls_.get());
}

bool Connection::wait_for(short events) {
  pollfd watched{socket_.descriptor(), events, 0};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count();
  const int ready = left > 0 ? poll(&watched, 1, static_cast<int>(left)) : 0;
  timed_out_ = ready == 0;
  return ready > 0 || (ready < 0 && errno == EINTR);
}

template <typename Plain, typename Secure>
std::size_t Connection::transfer(short direction, const Plain& plain, const Secure& secure) {
  while (true) {
    if (tls_) ERR_clear_error();
    const ssize_t moved = tls_ ? secure() : plain();
    if (moved > 0) {
      deadline_ = std::min(deadline_ + moved * time_earned_by_a_byte, Clock::now() + patience_);
      return moved;
    }
    short wanted = direction;
    if (tls_) {
      const int why = SSL_get_error(tls_.get(), static_cast<int>(moved));
      if (why != SSL_ERROR_WANT_READ && why != SSL_ERROR_WANT_WRITE) return 0;
      wanted = why == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
      return 0;
    }
    if (!wait_for(wanted)) return 0;
  }
}

std::size_t Connection::read(std::span<char> out) {
  return transfer(
      POLLIN, [&] { return recv(socket_.descriptor(), out.data(), out.size(), 0); },
      [&] { return SSL_read(tls_.get(), out.data(), static_cast<int>(out.size())); });
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, 1 << 20);
    const std::size_t sent = transfer(
        POLLOUT, [&] { return send(socket_.descriptor(), part.data(), part.size(), MSG_NOSIGNAL); },
        [&] { return SSL_write(tls_.get(), part.data(), static_cast<int>(part.size())); });
    if (sent == 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void Connection::finish() {
  waiting_ = true;
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
  shutdown(socket_.descriptor(), SHUT_WR);
  renew_patience();
  std::array<char, 16384> discarded{};
  while (wait_for(POLLIN) && recv(socket_.descriptor(), discarded.data(), discarded.size(), 0) > 0) continue;
}

void Connection::interrupt() const {
  shutdown(socket_.descriptor(), SHUT_RDWR);
}

}  // namespace inquest
