#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "base/file.h"
#include "server/http/tls.h"

struct ssl_st;

namespace inquest {

using Clock = std::chrono::steady_clock;

/// One client's socket, with or without TLS. A client gets `patience` to begin, and earns more time only by moving
/// bytes, so neither silence nor a trickle can hold a thread.
class Connection {
 public:
  Connection(File socket, std::string peer, const TlsContext& tls, std::chrono::seconds patience);

  const std::string& peer() const { return peer_; }
  /// Starts the clock again, for the next part of an exchange.
  void renew_patience() { deadline_ = Clock::now() + patience_; }
  bool timed_out() const { return timed_out_; }

  /// 0 once the client has gone or has run out of time.
  std::size_t read(std::span<char> out);
  bool write(std::string_view bytes);
  /// Ends the sending side, and discards for a while what still arrives: closing on unread bytes would reset the
  /// connection, and the client might never see the answer.
  void finish();

  /// Whether it is between requests, when it can be dropped at no loss. These three are for any thread.
  bool is_waiting() const { return waiting_; }
  void set_waiting(bool waiting) { waiting_ = waiting; }
  void interrupt() const;

 private:
  template <typename Plain, typename Secure>
  std::size_t transfer(short direction, const Plain& plain, const Secure& secure);
  bool wait_for(short events);

  File socket_;
  std::string peer_;
  std::shared_ptr<ssl_st> tls_;
  std::chrono::seconds patience_;
  Clock::time_point deadline_;
  bool timed_out_ = false;
  std::atomic<bool> waiting_ = true;
};

}  // namespace inquest
