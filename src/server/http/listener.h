#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "base/file.h"
#include "server/http/exchange.h"
#include "server/http/tls.h"

namespace inquest {

struct ListenAddress {
  /// Numeric, without brackets.
  std::string ip;
  std::uint16_t port = 0;
};

/// Resolves "HOST:PORT". An IPv6 address is written in brackets.
ListenAddress resolve_listen_address(const std::string& authority);

struct ListenerSettings {
  ListenAddress address;
  /// Null for plain HTTP.
  TlsContext tls;
  std::chrono::seconds timeout{};
  /// The most bytes of request bodies that all connections together hold in memory.
  std::int64_t max_buffered_bytes = 0;
};

/// Accepts connections, and serves each on its own thread.
class Listener {
 public:
  /// Binds the address.
  explicit Listener(const ListenerSettings& settings);
  ~Listener();

  /// Includes the port that was actually bound.
  std::string url() const;
  /// Serves until `stop` is readable, then lets the requests in progress finish.
  void run(Handler handler, const File& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inquest
