#include "server/sign_in_cookie.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <algorithm>
#include <array>
#include <ctime>
#include "base/hash.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr Time lifetime = Time{30} * 24 * 3600;

/// Browsers share cookies among a host's ports, so each server there needs a name of its own.
std::string name_for(const Request& request) {
  return "inquest_" + hash_in_hex(request.header("host"), 8);
}

std::string signed_pair(const Request& request, ByteView key, Time expiry) {
  const std::string text = std::to_string(expiry);
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> signature{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_bytes(text).data(), text.size(), signature.data(),
           nullptr) == nullptr)
    fail("a cookie cannot be signed");
  return fmt::format("{}={}.{}", name_for(request), text, hex_bytes(signature));
}

/// Lax lets a link in a chat open the page. A request that changes anything has its Origin checked.
std::string with_attributes(const Request& request, const std::string& pair, Time max_age) {
  return fmt::format("{}; Max-Age={}; HttpOnly; SameSite=Lax{}", pair, max_age,
                     request.header("origin").starts_with("https://") ? "; Secure" : "");
}

}  // namespace

std::string sign_in_cookie(const Request& request, ByteView key) {
  return with_attributes(request, signed_pair(request, key, std::time(nullptr) + lifetime), lifetime);
}

std::string sign_out_cookie(const Request& request) {
  return with_attributes(request, name_for(request) + "=", 0);
}

bool has_sign_in_cookie(const Request& request, ByteView key) {
  const std::string start = name_for(request) + "=";
  return std::ranges::any_of(split(request.header("cookie"), ';'), [&](std::string_view pair) {
    pair = trim(pair);
    if (!pair.starts_with(start)) return false;
    const Time expiry = parse_integer(pair.substr(start.size(), pair.find('.') - start.size())).value_or(0);
    const std::string expected = signed_pair(request, key, expiry);
    return expiry > std::time(nullptr) && pair.size() == expected.size() &&
           CRYPTO_memcmp(pair.data(), expected.data(), pair.size()) == 0;
  });
}

}  // namespace inquest
