#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace inquest {

using Address = std::uint64_t;
using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using ByteSpan = std::span<std::uint8_t>;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename T>
ByteSpan writable_bytes(T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

/// The half-open range [start, end).
struct Range {
  Address start = 0;
  Address end = 0;

  bool contains(Address address) const { return address >= start && address < end; }
  std::uint64_t size() const { return end > start ? end - start : 0; }
  auto operator<=>(const Range&) const = default;
};

inline Address saturating_add(Address base, std::uint64_t size) {
  return base + size < base ? UINT64_MAX : base + size;
}

inline Address saturating_sub(Address base, std::uint64_t size) {
  return base < size ? 0 : base - size;
}

/// Sorts the ranges and merges those that overlap or are adjacent.
std::vector<Range> merge_ranges(std::vector<Range> ranges);

/// Finds the element that contains `address`, among ranges sorted by start.
template <typename T>
const T* find_range(const std::vector<T>& sorted, Address address) {
  if (sorted.empty()) return nullptr;
  const T* last_start = sorted.data();
  // A branchless binary search.
  for (std::size_t left = sorted.size(); left > 1; left -= left / 2)
    last_start = last_start[left / 2].start <= address ? last_start + left / 2 : last_start;
  return last_start->contains(address) ? last_start : nullptr;
}

/// A cursor over untrusted little-endian bytes. Reading past the end throws an Error that names `what`.
class ByteReader {
 public:
  ByteReader(ByteView bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  std::size_t position() const { return position_; }
  std::size_t remaining() const { return bytes_.size() - position_; }

  ByteView take(std::uint64_t count) {
    if (count > remaining()) {
      fail("{} is truncated: {} bytes are needed at offset {}, and {} are left", what_, count, position_, remaining());
    }
    position_ += count;
    return bytes_.subspan(position_ - count, count);
  }

  ByteReader& seek(std::uint64_t position) {
    position_ = 0;
    take(position);
    return *this;
  }

  template <typename T>
  T read() {
    T value;
    std::memcpy(writable_bytes(value).data(), take(sizeof value).data(), sizeof value);
    return value;
  }

  /// An unsigned integer of `size` bytes, 8 at most.
  std::uint64_t read_word(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size < sizeof value ? size : sizeof value);
    return value;
  }

  /// Text up to the next NUL, or to the end.
  std::string_view read_string() {
    const std::string_view rest = as_text(bytes_.subspan(position_));
    const std::string_view text = rest.substr(0, rest.find('\0'));
    position_ += text.size() + (text.size() < rest.size() ? 1 : 0);
    return text;
  }

 private:
  ByteView bytes_;
  std::string_view what_;
  std::size_t position_ = 0;
};

}  // namespace inquest
