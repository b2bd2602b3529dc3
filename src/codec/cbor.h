#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

// The part of CBOR that cases need: integers, strings, counted arrays, and maps that end with a break.
// It is streamed, because building a library's tree costs more than the rest of an import and has no limit on nesting.

enum class CborType : std::uint8_t { number, negative, bytes, text, array, map, tag, simple };

constexpr std::uint8_t cbor_open_map = 0xbf, cbor_break = 0xff;

class CborWriter {
 public:
  void head(CborType type, std::uint64_t value) {
    const unsigned size_code = value <= 0xff ? 0 : value <= 0xffff ? 1 : value <= 0xffffffff ? 2 : 3;
    output_ += static_cast<char>(static_cast<unsigned>(type) << 5 | (value < 24 ? value : 24 + size_code));
    for (unsigned i = value < 24 ? 0 : 1U << size_code; i-- > 0;) output_ += static_cast<char>(value >> (8 * i));
  }
  void integer(std::int64_t value) {
    head(value < 0 ? CborType::negative : CborType::number, value < 0 ? ~value : value);
  }
  void text(std::string_view value) {
    head(CborType::text, value.size());
    output_ += value;
  }
  void bytes(ByteView value) {
    head(CborType::bytes, value.size());
    output_ += as_text(value);
  }
  /// Appends items that are already encoded.
  void raw(std::string_view encoded) { output_ += encoded; }
  void open_map() { output_ += static_cast<char>(cbor_open_map); }
  void close_map() { output_ += static_cast<char>(cbor_break); }

  const std::string& output() const { return output_; }

 private:
  std::string output_;
};

class CborReader {
 public:
  explicit CborReader(ByteView bytes) : input_(bytes), in_(bytes, "the CBOR data") {}

  std::size_t position() const { return in_.position(); }
  /// The encoded items that have been read since `position()` returned `start`.
  std::string_view raw_since(std::size_t start) const { return as_text(input_.subspan(start, position() - start)); }

  CborType next_type() const { return static_cast<CborType>(peek() >> 5); }

  std::uint64_t head(CborType wanted) {
    const unsigned small = peek() & 31U;
    if (next_type() != wanted || small > 27) fail("a value of the wrong type is at offset {}", in_.position());
    in_.take(1);
    if (small < 24) return small;
    std::uint64_t value = 0;
    for (const std::uint8_t byte : in_.take(1U << (small - 24))) value = value << 8 | byte;
    const bool is_length = wanted >= CborType::bytes && wanted <= CborType::map;
    if (is_length && value > in_.remaining()) fail("the CBOR data is truncated");
    return value;
  }
  std::int64_t integer() {
    return static_cast<std::int64_t>(next_type() == CborType::negative ? ~head(CborType::negative)
                                                                       : head(CborType::number));
  }
  std::string_view text() { return as_text(in_.take(head(CborType::text))); }
  ByteView bytes() { return in_.take(head(CborType::bytes)); }

  /// `read_member` reads one key and its value.
  template <typename Read>
  void each_in_map(const Read& read_member) {
    if (in_.read<std::uint8_t>() != cbor_open_map) fail("a map is missing at offset {}", in_.position());
    while (peek() != cbor_break) read_member();
    in_.take(1);
  }

  /// Skips one item of any type that CBOR has, since a newer inquest may use types that this one does not.
  void skip(int depth = 0) {
    constexpr int max_depth = 32;
    constexpr unsigned indefinite_length = 31;
    if (depth > max_depth) fail("the CBOR data is nested too deeply");
    const CborType type = next_type();
    if (type >= CborType::bytes && type <= CborType::map && (peek() & 31U) == indefinite_length) {
      in_.take(1);
      while (peek() != cbor_break) skip(depth + 1);
      in_.take(1);
      return;
    }
    const std::uint64_t value = head(type);
    if (type == CborType::bytes || type == CborType::text) in_.take(value);
    if (type == CborType::tag) skip(depth + 1);
    if (type != CborType::array && type != CborType::map) return;
    for (std::uint64_t left = type == CborType::map ? 2 * value : value; left > 0; --left) skip(depth + 1);
  }

 private:
  std::uint8_t peek() const { return ByteReader(in_).read<std::uint8_t>(); }

  ByteView input_;
  ByteReader in_;
};

}  // namespace inquest
