#pragma once

#include <httplib.h>

#include <array>
#include <string_view>

namespace inquest {

/// A client's connection as cpp-httplib sees it. That library reads lines without bound, a byte at a time, and matches
/// the first against a regular expression that recurses for each byte; so the stream ends where they grow too long.
class ClientWire final : public httplib::Stream {
 public:
  /// `tls` is null for plain HTTP.
  ClientWire(socket_t socket, SSL* tls) : socket_(socket), tls_(tls) {}

  /// Whether a line, or the headers together, passed their limit.
  bool overran() const;

  ssize_t read(char* out, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*address*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*address*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

 private:
  ssize_t receive();

  socket_t socket_;
  SSL* tls_;
  std::array<char, 64 << 10> buffer_{};
  std::string_view pending_;
  std::size_t line_size_ = 0;
  std::size_t lines_size_ = 0;
};

}  // namespace inquest
