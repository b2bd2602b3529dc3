#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/http/exchange.h"

namespace inquest {

/// The permission that a route requires. A visitor needs no token, but could guess at one, and so is rate-limited.
/// A crash reporter is an uploader that sets no header, and so may give its token in the URL.
enum class Role : std::uint8_t { anyone, visitor, uploader, crash_reporter, reader };

struct AccessSettings {
  /// Both or neither. Each file has one token per line.
  std::string upload_token_file;
  std::string read_token_file;
  /// The server's public host names behind a proxy.
  std::vector<std::string> allowed_hosts;
};

/// Access control. A failed check throws a Refusal.
class Access {
 public:
  /// Fails if the settings would leave a non-loopback address open to anyone.
  Access(const AccessSettings& settings, bool on_loopback);

  bool uses_tokens() const { return !tokens_.empty(); }
  /// Checks Host and Origin, against DNS rebinding and cross-site requests.
  void check_site(const Request& request) const;
  void check_token(const Request& request, Role role) const;
  bool allows(const Request& request, Role role) const;

  /// Gives the Set-Cookie header for a read token.
  std::string sign_in(const Request& request, std::string_view token) const;
  bool is_signed_in(const Request& request) const;

 private:
  using Digest = std::array<std::uint8_t, 32>;

  void load_tokens(const std::string& path, Role role);
  /// `anyone` for an unknown token.
  Role role_of(std::string_view token) const;
  bool is_allowed_host(const std::string& host) const;

  std::vector<std::pair<Digest, Role>> tokens_;
  std::vector<std::string> allowed_hosts_;
  bool on_loopback_;
};

}  // namespace inquest
