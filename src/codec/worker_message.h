#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "model/case.h"
#include "model/failed_input.h"

namespace inquest {

// Messages between a child process and its parent. Both run the same binary and nothing is stored, so fields need no
// names or versions. Every number, size and count is a 64-bit word.
//
// A struct becomes a message by listing its fields once, for both directions, in a function of its own namespace:
//   auto message_fields(Reply& v) { return std::tie(v.id, v.warnings); }

inline auto message_fields(Range& v) {
  return std::tie(v.start, v.end);
}
inline auto message_fields(FailedInput& v) {
  return std::tie(v.path, v.error);
}
inline auto message_fields(Circumstances& v) {
  return std::tie(v.path, v.labels, v.time, v.time_source);
}

template <typename T>
concept MessageStruct = requires(T& value) { message_fields(value); };

class MessageWriter {
 public:
  template <std::integral T>
  void write(T value) {
    write_word(static_cast<std::uint64_t>(value));
  }
  void write(TimeSource value) { write_word(static_cast<std::uint64_t>(value)); }
  void write(const std::string& text) { write_bytes(as_bytes(text)); }
  void write(const Bytes& bytes) { write_bytes(bytes); }
  template <typename T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <typename T>
  void write(const std::vector<T>& values) {
    write(values.size());
    for (const T& value : values) write(value);
  }
  void write(const Labels& labels);
  template <MessageStruct T>
  void write(const T& value) {
    std::apply([&](const auto&... fields) { (write(fields), ...); }, message_fields(const_cast<T&>(value)));
  }

  Bytes take() { return std::move(output_); }

 private:
  void write_word(std::uint64_t word);
  void write_bytes(ByteView bytes);

  Bytes output_;
};

/// Does not trust the sender. Memory grows only with the bytes that are really there, whatever a count claims.
class MessageReader {
 public:
  explicit MessageReader(ByteView message) : in_(message, "a worker's message") {}

  template <std::integral T>
  void read(T& value) {
    const auto word = in_.read<std::uint64_t>();
    value = static_cast<T>(word);
    require(static_cast<std::uint64_t>(value) == word);
  }
  void read(TimeSource& value);
  void read(std::string& text);
  void read(Bytes& bytes);
  template <typename T>
  void read(std::optional<T>& value) {
    bool present = false;
    read(present);
    value.reset();
    if (present) read(value.emplace());
  }
  template <typename T>
  void read(std::vector<T>& values) {
    values.clear();
    for (auto left = in_.read<std::uint64_t>(); left > 0; --left) read(values.emplace_back());
  }
  void read(Labels& labels);
  template <MessageStruct T>
  void read(T& value) {
    std::apply([&](auto&... fields) { (read(fields), ...); }, message_fields(value));
  }

  void require_end() const { require(in_.remaining() == 0); }

 private:
  static void require(bool is_valid);

  ByteReader in_;
};

template <typename T>
Bytes encode_message(const T& value) {
  MessageWriter writer;
  writer.write(value);
  return writer.take();
}

/// Throws unless `message` is exactly one T.
template <typename T>
T decode_message(ByteView message) {
  MessageReader reader(message);
  T value{};
  reader.read(value);
  reader.require_end();
  return value;
}

}  // namespace inquest
