#pragma once

#include <algorithm>
#include <cstdint>

namespace inquest {

/// The low `bits` of a value, as a signed number.
inline std::int64_t sign_extended(std::uint64_t value, std::uint64_t bits) {
  const std::uint64_t unused = 64 - std::clamp<std::uint64_t>(bits, 1, 64);
  return static_cast<std::int64_t>(value << unused) >> unused;
}

/// The low `bits` of a value, as an unsigned number.
inline std::uint64_t zero_extended(std::uint64_t value, std::uint64_t bits) {
  return value & (UINT64_MAX >> (64 - std::clamp<std::uint64_t>(bits, 1, 64)));
}

}  // namespace inquest
