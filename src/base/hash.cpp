#include "base/hash.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <openssl/evp.h>
#include <xxhash.h>
#include <array>
#include "base/text.h"

namespace inquest {

namespace {

std::string in_hex(XXH128_hash_t hash, std::size_t digits) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64).substr(0, digits);
}

}  // namespace

std::uint64_t hash64(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string hash_in_hex(std::string_view bytes, std::size_t digits) {
  return in_hex(XXH3_128bits(bytes.data(), bytes.size()), digits);
}

std::string md5_in_hex(std::string_view bytes) {
  std::array<std::uint8_t, 16> digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  return hex_bytes(digest);
}

std::string hash_pieces_in_hex(const std::function<std::string_view()>& next_piece, std::size_t digits) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::string_view piece = next_piece(); !piece.empty(); piece = next_piece())
    XXH3_128bits_update(&state, piece.data(), piece.size());
  return in_hex(XXH3_128bits_digest(&state), digits);
}

}  // namespace inquest
