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
  constexpr std::size_t samples = 32, sample_size = 256, min_gap = 64 << 10;
  std::array<unsigned, 256> counts{};
  for (std::size_t at = 0; at + sample_size <= bytes.size(); at += std::max(bytes.size() / samples, min_gap)) {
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

/// The start of the first stride from `from` in which both rare bytes match. At or past `end` if there is none.
std::size_t ByteFinder::next_likely_stride(std::size_t from, std::size_t end) const {
  // The CPU's own prefetcher stops at the end of each page.
  constexpr std::size_t prefetch_distance = 2048;
  const std::uint8_t* const first = haystack_.data() + rarest_;
  const std::uint8_t* const second = haystack_.data() + next_rarest_;
  const Lanes first_byte = Lanes{} + needle_[rarest_];
  const Lanes second_byte = Lanes{} + needle_[next_rarest_];
  for (; from < end; from += stride) {
    __builtin_prefetch(first + std::min(from + prefetch_distance, end));
    const auto both_at = [&](std::size_t lane) {
      const std::size_t at = from + lane * sizeof(Lanes);
      return (lanes_at(first + at) == first_byte) & (lanes_at(second + at) == second_byte);
    };
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(both_at(0) | both_at(1) | both_at(2) | both_at(3));
    if ((halves[0] | halves[1]) != 0) break;
  }
  return from;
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
  while (from < strides_end) {
    from = next_likely_stride(from, strides_end);
    if (from >= strides_end) break;
    // A window no shorter than the needle keeps the whole search linear.
    const Range window{from, from + std::max(stride, needle_.size())};
    if (const auto found = find_starting_in(window)) return found;
    from = window.end;
  }
  return from < haystack_.size() ? find_starting_in({from, haystack_.size()}) : std::nullopt;
}

}  // namespace inquest
