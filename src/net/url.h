#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inquest {

struct Url {
  /// In lower case.
  std::string scheme;
  /// The user and the password are percent-decoded.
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

  /// "host:port", with an IPv6 address in brackets.
  std::string authority() const;
  /// "scheme://host:port". Messages show only this, because the rest of a URL can contain a secret.
  std::string origin() const;
};

/// An error never quotes the text, which may contain a password.
Url parse_url(std::string_view text);

/// The names and values of a query string, decoded, in order. A value may contain "=".
std::vector<std::pair<std::string, std::string>> parse_query(std::string_view query);

/// The host of "HOST[:PORT]", in lower case and without brackets.
std::string host_of(std::string_view authority);

/// Whether the host is "localhost" or a loopback address. Names are not resolved.
bool is_loopback(std::string_view host);

std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace inquest
