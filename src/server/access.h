#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/http/exchange.h"

namespace inquest {

/// What a route asks of its caller.
enum class Role : std::uint8_t { anyone, uploader, reader };

struct AccessSettings {
  /// Both or neither. Each holds one token a line.
  std::string upload_token_file;
  std::string read_token_file;
  /// Names under which a proxy offers the server.
  std::vector<std::string> allowed_hosts;
};

/// Decides who is answered. Each check throws a Refusal.
class Access {
 public:
  /// Fails if the settings would leave an address other than loopback open to all.
  Access(const AccessSettings& settings, bool on_loopback);

  bool uses_tokens() const { return !tokens_.empty(); }
  /// Keeps other sites' pages from using a browser to reach the server.
  void check_site(const Request& request) const;
  void check_token(const Request& request, Role role) const;

 private:
  using Digest = std::array<std::uint8_t, 32>;

  void load_tokens(const std::string& path, Role role);
  /// `anyone` if it is no token.
  Role role_of(std::string_view token) const;
  bool is_allowed_host(const std::string& host) const;

  std::vector<std::pair<Digest, Role>> tokens_;
  std::vector<std::string> allowed_hosts_;
  bool on_loopback_;
};

}  // namespace inquest
