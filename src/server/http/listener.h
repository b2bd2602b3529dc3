#pragma once

#include <list>
#include <thread>

#include "server/http/address.h"
#include "server/http/session.h"

namespace inquest {

struct ListenerSettings {
  SocketAddress address;
  /// Null for plain HTTP.
  TlsContext tls;
  std::chrono::seconds patience{};
  /// The most bytes of bodies held at once.
  std::int64_t body_room = 0;
};

/// Accepts connections, and gives each a thread.
class Listener {
 public:
  /// Binds the address.
  explicit Listener(ListenerSettings settings);

  /// With the port that was really bound.
  std::string url() const;
  /// Serves until `stop` is readable, then lets the requests that are under way finish.
  void run(Handler handler, const File& stop);

 private:
  struct Client {
    std::unique_ptr<Connection> connection;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_client();
  bool make_room();

  ListenerSettings settings_;
  File socket_;
  SessionCommons commons_;
  /// Oldest first.
  std::list<Client> clients_;
};

}  // namespace inquest
