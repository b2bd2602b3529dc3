#pragma once

#include <httplib.h>

#include <string>

#include "server/http/connection.h"

namespace inquest {

/// A connection as cpp-httplib sees it. That library reads lines and headers without bound, so it is only ever given
/// a head that has been received and measured, and a body up to an allowance.
class Wire final : public httplib::Stream {
 public:
  explicit Wire(Connection& connection) : connection_(connection) {}

  /// False if no request comes. Throws a Refusal for one that is too long or too slow.
  bool receive_head();
  void allow_body(std::size_t bytes) { allowance_ = bytes; }
  bool allowance_spent() const { return allowance_ == 0; }
  /// The library takes a malformed chunk for the end of the body.
  bool ended_with_last_chunk() const { return tail_.ends_with("0\r\n\r\n"); }

  ssize_t read(char* out, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& address, int& /*port*/) const override { address = connection_.peer(); }
  void get_local_ip_and_port(std::string& /*address*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  bool receive_more();

  Connection& connection_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t allowance_ = 0;
  std::string tail_;
};

}  // namespace inquest
