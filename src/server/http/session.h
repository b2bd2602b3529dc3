#pragma once

#include <atomic>
#include <cstdint>

#include "server/http/connection.h"
#include "server/http/exchange.h"

namespace inquest {

/// What all of a server's connections share.
struct SessionCommons {
  Handler handler;
  /// How many more bytes of bodies may be held in memory.
  std::atomic<std::int64_t> body_room = 0;
  std::atomic<bool> stopping = false;
};

/// Answers a connection's requests until it ends.
void run_session(Connection& connection, SessionCommons& commons);

}  // namespace inquest
