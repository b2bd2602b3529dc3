#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/http/exchange.h"

namespace inquest {

/// The byte stream to one client, with or without TLS.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Returns 0 once the client has disconnected or timed out.
  virtual std::size_t read(std::span<char> out) = 0;
  virtual bool write(std::string_view bytes) = 0;
  virtual void restart_timeout() = 0;
  virtual bool timed_out() const = 0;

  /// True between requests, when the listener may close the connection.
  std::atomic<bool> idle = true;
};

/// State that all of a server's connections share.
struct SharedState {
  Handler handler;
  /// How many more bytes of request bodies may be held in memory.
  std::atomic<std::int64_t> free_body_bytes = 0;
  std::atomic<bool> stopping = false;
};

/// Serves HTTP requests until the connection cannot be reused. `peer` is the client's IP address.
void run_session(Connection& connection, const std::string& peer, SharedState& shared);

}  // namespace inquest
