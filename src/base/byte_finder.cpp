#include "base/byte_finder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace inquest {
namespace {

using Lanes = std::uint8_t __attribute__((vector_size(16)));
constexpr std::size_t stride = 4 * sizeof(Lanes);

Lanes lanes_at(const std::uint8_t* bytes) {
  Lanes lanes;
  std::memcpy(&lanes, bytes, sizeof lanes);
  return lanes;
}

std::array<unsigned, 256> sample_frequencies(ByteView bytes) {
  constexpr std::size_t samples = 32, sample_size = 256;
  std::array<unsigned, 256> counts{};
  for (std::size_t at = 0; at + sample_size <= bytes.size(); at += std::max(bytes.size() / samples, 16 * sample_size)) {
    for (const std::uint8_t byte : bytes.subspan(at, sample_size)) ++counts[byte];
  }
  return counts;
}

}  // namespace

ByteFinder::ByteFinder(ByteView needle, ByteView haystack) : needle_(needle), haystack_(haystack) {
  const auto counts = sample_frequencies(haystack);
  for (std::size_t i = 1; i < needle.size(); ++i) {
    if (counts[needle[i]] < counts[needle[rarest_]]) {
      next_rarest_ = std::exchange(rarest_, i);
    } else if (next_rarest_ == rarest_ || counts[needle[i]] < counts[needle[next_rarest_]]) {
      next_rarest_ = i;
    }
  }
}

inline bool ByteFinder::may_start_in_stride(std::size_t at) const {
  const std::uint8_t* const start = haystack_.data() + at;
  const auto both_at = [&](std::size_t lane) {
    return (lanes_at(start + lane * sizeof(Lanes) + rarest_) == needle_[rarest_]) &
           (lanes_at(start + lane * sizeof(Lanes) + next_rarest_) == needle_[next_rarest_]);
  };
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(both_at(0) | both_at(1) | both_at(2) | both_at(3));
  return (halves[0] | halves[1]) != 0;
}

std::optional<std::size_t> ByteFinder::find_starting_in(Range starts) const {
  const std::uint8_t* const from = haystack_.data() + starts.start;
  const std::size_t size = std::min(starts.size() + needle_.size() - 1, haystack_.size() - starts.start);
  const auto* found = static_cast<const std::uint8_t*>(memmem(from, size, needle_.data(), needle_.size()));
  return found != nullptr ? std::optional<std::size_t>(found - haystack_.data()) : std::nullopt;
}

std::optional<std::size_t> ByteFinder::find(std::size_t from) const {
  if (from >= haystack_.size()) return std::nullopt;
  if (needle_.empty()) return from;
  const std::size_t strides_end = saturating_sub(haystack_.size(), stride + needle_.size());
  for (;;) {
    while (from < strides_end && !may_start_in_stride(from)) from += stride;
    if (from >= strides_end) break;
    // A window no shorter than the needle keeps the whole search linear.
    const Range window{from, from + std::max(stride, needle_.size())};
    if (const auto found = find_starting_in(window)) return found;
    from = window.end;
  }
  return from < haystack_.size() ? find_starting_in({from, haystack_.size()}) : std::nullopt;
}

}  // namespace inquest
