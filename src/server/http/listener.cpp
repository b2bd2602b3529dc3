#include "server/http/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>

namespace inquest {
namespace {

constexpr std::size_t max_connections = 512;
constexpr std::chrono::milliseconds pause_when_full{20};

void enable(const File& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

}  // namespace

Listener::Listener(ListenerSettings settings) : settings_(std::move(settings)) {
  SocketAddress& address = settings_.address;
  socket_ = File(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  enable(socket_, SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket_.descriptor(), address.raw(), address.size) != 0 || listen(socket_.descriptor(), SOMAXCONN) != 0) {
    const std::string cause = system_error_text();
    fail("cannot listen on {}: {}", address.authority(), cause);
  }
  getsockname(socket_.descriptor(), address.raw(), &address.size);
  commons_.body_room = settings_.body_room;
}

std::string Listener::url() const {
  return (settings_.tls ? "https://" : "http://") + settings_.address.authority();
}

/// When full, drops the oldest connection that has no request under way, so that idle clients cannot lock others out.
bool Listener::make_room() {
  if (clients_.size() < max_connections) return true;
  const auto idle =
      std::ranges::find_if(clients_, [](const Client& client) { return client.connection->is_waiting(); });
  if (idle == clients_.end()) return false;
  idle->connection->interrupt();
  // Joining it here could wait for a request that arrived at this very moment.
  for (int wait = 0; wait < 100 && !idle->done; ++wait) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return idle->done;
}

void Listener::accept_client() {
  SocketAddress peer;
  File socket(make_room() ? accept4(socket_.descriptor(), peer.raw(), &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK) : -1);
  if (socket.descriptor() < 0) return std::this_thread::sleep_for(pause_when_full);
  enable(socket, IPPROTO_TCP, TCP_NODELAY);
  Client& client = clients_.emplace_back();
  try {
    client.connection = std::make_unique<Connection>(std::move(socket), peer.host(), settings_.tls, settings_.patience);
    client.thread = std::jthread([this, &client] {
      try {
        run_session(*client.connection, commons_);
      } catch (const std::exception&) {
        // Memory ran out. The client sees its connection close, and tries again.
        client.connection->interrupt();
      }
      client.done = true;
    });
  } catch (const std::exception&) {
    clients_.pop_back();
  }
}

void Listener::run(Handler handler, const File& stop) {
  constexpr int tidy_every_ms = 200;
  commons_.handler = std::move(handler);
  std::array<pollfd, 2> watched = {{{socket_.descriptor(), POLLIN, 0}, {stop.descriptor(), POLLIN, 0}}};
  const auto forget_finished = [&] { clients_.remove_if([](const Client& client) { return client.done.load(); }); };
  while (watched[1].revents == 0) {
    const int ready = poll(watched.data(), watched.size(), clients_.empty() ? -1 : tidy_every_ms);
    forget_finished();
    if (ready > 0 && watched[0].revents != 0) accept_client();
  }
  socket_ = File();
  commons_.stopping = true;
  for (; !clients_.empty(); forget_finished()) {
    for (const Client& client : clients_) {
      if (client.connection->is_waiting()) client.connection->interrupt();
    }
    std::this_thread::sleep_for(pause_when_full);
  }
}

}  // namespace inquest
