#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace inquest {

/// These values are stored, so they must never change between versions.
std::uint64_t hash64(std::string_view bytes);
/// The first `digits` (32 at most) hexadecimal digits of a 128-bit hash.
std::string hash_in_hex(std::string_view bytes, std::size_t digits);
/// For comparing with the checksums that compilers record.
std::string md5_in_hex(std::string_view bytes);

/// The same as `hash_in_hex` for bytes that come in pieces. An empty piece ends the input.
std::string hash_pieces_in_hex(const std::function<std::string_view()>& next_piece, std::size_t digits);

}  // namespace inquest
