#include "server/http/address.h"

#include <netdb.h>

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace inquest {
namespace {

std::size_t port_colon(std::string_view authority) {
  return authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
}

}  // namespace

std::string SocketAddress::host() const {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(raw(), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::string SocketAddress::authority() const {
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(raw(), size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return (storage.ss_family == AF_INET6 ? "[" + host() + "]" : host()) + ":" + port.data();
}

SocketAddress resolve_address(const std::string& authority) {
  const std::size_t colon = port_colon(authority);
  const std::int64_t port = colon == std::string::npos ? -1 : parse_integer(authority.substr(colon + 1)).value_or(-1);
  const std::string host = host_of(authority);
  if (port < 0 || port > UINT16_MAX || host.empty())
    fail("--listen needs an address and a port, such as 127.0.0.1:8470 or [::1]:8470, not '{}'", authority);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status =
      getaddrinfo(host == "localhost" ? "127.0.0.1" : host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (status != 0) fail("cannot listen on {}: {}", authority, gai_strerror(status));
  SocketAddress address{.size = found->ai_addrlen};
  std::memcpy(&address.storage, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return address;
}

std::string host_of(std::string_view authority) {
  std::string_view host = authority.substr(0, port_colon(authority));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return to_lower(host);
}

}  // namespace inquest
