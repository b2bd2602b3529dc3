#pragma once

#include <string>
#include <string_view>

namespace inquest {

struct Url {
  /// In lower case.
  std::string scheme;
  /// These two are decoded.
  std::string user;
  std::string password;
  /// An IPv6 address has no brackets.
  std::string host;
  /// 0 if none was written.
  int port = 0;
  /// As written; empty, or starting with "/".
  std::string path;
  /// As written, without the "?".
  std::string query;

  /// "scheme://host:port". The rest can hold a secret, so this is all that messages give.
  std::string origin() const;
};

/// An error never repeats the text, which may hold a password.
Url parse_url(std::string_view text);

/// Whether the host is this machine, as far as its spelling shows.
bool is_loopback(std::string_view host);

std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace inquest
