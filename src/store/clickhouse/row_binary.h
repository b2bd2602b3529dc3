#pragma once

#include <string>
#include <vector>

#include "base/spill_buffer.h"

namespace inquest::clickhouse {

/// Builds rows in ClickHouse's RowBinary format. Each value's type must match its column exactly.
class RowWriter {
 public:
  template <typename... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  void put_size(std::uint64_t size) {
    for (; size >= 0x80; size >>= 7) bytes_ += static_cast<char>(size | 0x80);
    bytes_ += static_cast<char>(size);
  }
  void put(std::string_view text) {
    put_size(text.size());
    bytes_ += text;
  }
  void put(const std::vector<std::string>& texts) {
    put_size(texts.size());
    for (const std::string& text : texts) put(text);
  }
  void put(std::integral auto number) { bytes_ += as_text(writable_bytes(number)); }

  std::string bytes_;
};

/// The complete body of a response.
class Answer : public SpillBuffer {
 public:
  bool more() const { return position_ < bytes().size(); }

  /// Reads values of RowBinary.
  template <typename... Values>
  void read(Values&... values) {
    ByteReader in(bytes(), "ClickHouse's answer");
    in.seek(position_);
    (take(in, values), ...);
    position_ = in.position();
  }

  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }

 private:
  static std::uint64_t take_size(ByteReader& in);
  static void take(ByteReader& in, std::string& text) { text = as_text(in.take(take_size(in))); }
  static void take(ByteReader& in, std::vector<std::string>& texts);
  static void take(ByteReader& in, std::vector<std::int64_t>& numbers) {
    numbers.clear();
    for (std::uint64_t left = take_size(in); left > 0; --left) numbers.push_back(in.read<std::int64_t>());
  }
  template <std::integral T>
  static void take(ByteReader& in, T& number) {
    number = in.read<T>();
  }

  std::size_t position_ = 0;
};

}  // namespace inquest::clickhouse
