#include "server/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "net/url.h"
#include "server/sign_in_cookie.h"

namespace inquest {
namespace {

constexpr std::size_t min_token_size = 16;

/// Tokens are compared by digest, so that timing reveals neither their content nor their length.
std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest_of(std::string_view token) {
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const std::uint8_t*>(token.data()), token.size(), digest.data());
  return digest;
}

/// A bearer token, or the password of Basic authentication.
std::string token_in(std::string_view authorization) {
  const std::vector<std::string_view> words = split_words(authorization);
  if (words.size() != 2) return {};
  if (to_lower(words[0]) == "bearer") return std::string(words[1]);
  if (to_lower(words[0]) != "basic") return {};
  std::string pair;
  try {
    pair = as_text(from_base64(words[1]));
  } catch (const Error&) {
    return {};
  }
  const std::size_t colon = pair.rfind(':');
  if (colon == std::string::npos) return {};
  return std::string(trim(colon + 1 == pair.size() ? pair.substr(0, colon) : pair.substr(colon + 1)));
}

/// A token may hold a plus, which in a query reads as a space.
std::string token_in_url(const Request& request) {
  const auto given = std::ranges::find(request.query, "token", &Fields::value_type::first);
  std::string token = given != request.query.end() ? given->second : "";
  std::ranges::replace(token, ' ', '+');
  return token;
}

}  // namespace

Access::Access(const AccessSettings& settings, bool on_loopback) : on_loopback_(on_loopback) {
  for (const std::string& host : settings.allowed_hosts) {
    if (contains(host, "/")) fail("--allow-host takes a host's name, such as crashes.example.org, not '{}'", host);
    allowed_hosts_.push_back(host_of(host));
  }
  if (settings.upload_token_file.empty() != settings.read_token_file.empty())
    fail(
        "give both --upload-token-file and --read-token-file: otherwise either uploading or reading would be open to "
        "anyone");
  if (!settings.read_token_file.empty()) {
    load_tokens(settings.upload_token_file, Role::uploader);
    load_tokens(settings.read_token_file, Role::reader);
  } else if (!on_loopback) {
    fail(
        "a non-loopback address needs tokens: give --upload-token-file and --read-token-file (`openssl rand -hex 32` "
        "makes a token)");
  }
}

void Access::load_tokens(const std::string& path, Role role) {
  with_context(path, [&] {
    const std::string content = read_file(path, 1 << 20);
    const std::size_t before = tokens_.size();
    std::size_t number = 0;
    for (std::string_view line : split(content, '\n')) {
      if (++number == 1 && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
      line = trim(line);
      if (line.empty() || line.starts_with('#')) continue;
      if (line.size() < min_token_size ||
          !std::ranges::all_of(line, [](char c) { return is_word_char(c) || contains("-.~+/=", {&c, 1}); })) {
        fail("line {}: a token is {} or more letters, digits or -._~+/=", number, min_token_size);
      }
      if (const Role known = role_of(line); known != Role::anyone && known != role)
        fail("line {}: this is also an upload token; upload and read tokens must differ", number);
      tokens_.emplace_back(digest_of(line), role);
    }
    if (tokens_.size() == before) fail("it holds no token");
  });
}

Role Access::role_of(std::string_view token) const {
  const Digest given = digest_of(token);
  Role found = Role::anyone;
  for (const auto& [digest, role] : tokens_) {
    if (CRYPTO_memcmp(digest.data(), given.data(), given.size()) == 0) found = role;
  }
  return found;
}

bool Access::is_allowed_host(const std::string& host) const {
  return std::ranges::find(allowed_hosts_, host) != allowed_hosts_.end();
}

void Access::check_site(const Request& request) const {
  const std::string_view authority = request.header("host");
  const std::string host = host_of(authority);
  // A load balancer's health check may send no Host.
  if (authority.empty() && request.path == "/healthz") return;
  if (on_loopback_ && (contains(authority, ",") || !(is_loopback(host) || is_allowed_host(host))))
    throw Refusal(403, "the Host header must name loopback, or a name given with --allow-host");
  if (!request.headers.contains("origin")) return;
  const std::string origin = to_lower(request.header("origin"));
  const std::string_view sender = origin.starts_with("http://")    ? std::string_view(origin).substr(7)
                                  : origin.starts_with("https://") ? std::string_view(origin).substr(8)
                                                                   : std::string_view();
  if (sender.empty() || (sender != to_lower(authority) && !is_allowed_host(host_of(sender))))
    throw Refusal(403, "cross-origin requests are refused");
}

std::string Access::sign_in(const Request& request, std::string_view token) const {
  const Role role = role_of(token);
  if (role == Role::reader) return sign_in_cookie(request, digest_of(token));
  throw Refusal(401,
                role == Role::uploader ? "that is an upload token; the page needs a read token"
                                       : "that token is wrong: it is not one of this server's read tokens",
                {{"WWW-Authenticate", R"(Bearer realm="inquest")"}});
}

bool Access::is_signed_in(const Request& request) const {
  return std::ranges::any_of(tokens_, [&](const auto& token) {
    return token.second == Role::reader && has_sign_in_cookie(request, token.first);
  });
}

bool Access::allows(const Request& request, Role role) const {
  if (role == Role::crash_reporter)
    return role_of(token_in_url(request)) == Role::uploader || allows(request, Role::uploader);
  return role == Role::anyone || role == Role::visitor || !uses_tokens() ||
         role_of(token_in(request.header("authorization"))) == role || (role == Role::reader && is_signed_in(request));
}

void Access::check_token(const Request& request, Role role) const {
  if (allows(request, role)) return;
  const std::string_view authorization = request.header("authorization");
  const Role granted = role_of(token_in(authorization));
  const std::string_view needed = role == Role::reader ? "a read token" : "an upload token";
  // A browser asks again after a 401, but would keep sending a password that got a 403.
  if (granted != Role::anyone && to_lower(authorization).starts_with("bearer"))
    throw Refusal(403, fmt::format("this needs {}; the token given is of the other kind", needed));
  Fields challenges = {{"WWW-Authenticate", R"(Bearer realm="inquest")"}};
  // The page sends this header, because a Basic challenge would open the browser's dialog over it.
  if (request.header("x-requested-with").empty())
    challenges.insert(challenges.begin(),
                      {"WWW-Authenticate", R"(Basic realm="inquest: the token is the password", charset="UTF-8")"});
  throw Refusal(
      401,
      fmt::format("this needs {}: send `Authorization: Bearer TOKEN`, or give the token as the password, with "
                  "any user name{}",
                  needed, role == Role::crash_reporter ? "; or add ?token=TOKEN to the URL" : ""),
      challenges);
}

}  // namespace inquest
