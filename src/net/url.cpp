#include "net/url.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace inquest {
namespace {

void read_host_and_port(std::string_view text, Url& url) {
  const bool bracketed = text.starts_with('[');
  const std::size_t end = std::min(text.find(bracketed ? ']' : ':'), text.size());
  url.host = to_lower(bracketed ? text.substr(1, end - 1) : text.substr(0, end));
  const auto is_allowed = [&](char c) { return is_word_char(c) || c == '.' || c == '-' || (bracketed && c == ':'); };
  if (url.host.empty() || !std::ranges::all_of(url.host, is_allowed) || (bracketed && end == text.size()))
    fail("the URL has no valid host name");
  text.remove_prefix(end + (bracketed ? 1 : 0));
  if (text.empty()) return;
  const std::int64_t port = text.starts_with(':') ? parse_integer(text.substr(1)).value_or(0) : 0;
  if (port < 1 || port > 65535)
    fail("the URL's port is not a number from 1 to 65535; in a password, write / ? and # as %2F, %3F and %23");
  url.port = static_cast<int>(port);
}

}  // namespace

std::string Url::authority() const {
  return (contains(host, ":") ? "[" + host + "]" : host) + (port != 0 ? fmt::format(":{}", port) : "");
}

std::string Url::origin() const {
  return scheme + "://" + authority();
}

Url parse_url(std::string_view text) {
  const std::size_t scheme_size = text.find("://");
  Url url{.scheme = to_lower(text.substr(0, scheme_size))};
  if (scheme_size == std::string_view::npos || scheme_size == 0 ||
      !std::ranges::all_of(url.scheme, [](char c) { return is_letter(c) || c == '+'; }))
    fail("it is not a URL; write it as SCHEME://HOST:PORT");
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7f; }))
    fail("the URL contains a space or a control character");
  text.remove_prefix(scheme_size + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  text.remove_prefix(authority.size());
  text = text.substr(0, text.find('#'));
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(authority.find(':'), at);
    url.user = percent_decoded(authority.substr(0, colon));
    if (colon < at) url.password = percent_decoded(authority.substr(colon + 1, at - colon - 1));
    authority.remove_prefix(at + 1);
  }
  read_host_and_port(authority, url);
  url.path = text.substr(0, text.find('?'));
  if (url.path.size() < text.size()) url.query = text.substr(url.path.size() + 1);
  return url;
}

std::vector<std::pair<std::string, std::string>> parse_query(std::string_view query) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  std::vector<std::pair<std::string, std::string>> fields;
  for (const std::string_view field : split(spaced, '&')) {
    const std::string_view name = field.substr(0, field.find('='));
    const std::string_view value = field.substr(std::min(name.size() + 1, field.size()));
    if (!name.empty()) fields.emplace_back(percent_decoded(name), percent_decoded(value));
  }
  return fields;
}

std::string host_of(std::string_view authority) {
  std::string_view host = authority.ends_with(']') ? authority : authority.substr(0, authority.rfind(':'));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return to_lower(host);
}

bool is_loopback(std::string_view host) {
  const std::string name(host);
  in_addr ipv4{};
  in6_addr ipv6{};
  if (inet_pton(AF_INET, name.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, name.c_str(), &ipv6) == 1) return IN6_IS_ADDR_LOOPBACK(&ipv6);
  return to_lower(host) == "localhost";
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool plain = is_word_char(c) || c == '-' || c == '.' || c == '~';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<std::uint8_t>(c));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped =
        text[i] == '%' && i + 2 < text.size() && is_hex_digit(text[i + 1]) && is_hex_digit(text[i + 2]);
    decoded += escaped ? static_cast<char>(parse_hex(text.substr(i + 1, 2)).value_or(0)) : text[i];
    if (escaped) i += 2;
  }
  return decoded;
}

}  // namespace inquest
