#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

namespace inquest {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* raw() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage); }
  /// In digits, without the port.
  std::string host() const;
  /// "127.0.0.1:8470", "[::1]:8470".
  std::string authority() const;
};

/// Reads "HOST:PORT". An IPv6 address stands in brackets.
SocketAddress resolve_address(const std::string& authority);

/// The part of "HOST[:PORT]" before the port, in lower case and without brackets.
std::string host_of(std::string_view authority);

}  // namespace inquest
