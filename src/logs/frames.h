#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "logs/headers.h"
#include "model/frame.h"

namespace inquest {

// Lines are given without their indentation.

struct ParsedFrame {
  Frame frame;
  std::string offset;
  /// Dr. Watson prints each frame's return address, which is the address of the next.
  std::optional<Address> return_address;
};

/// "#3  rest" or "frame #3: rest".
struct NumberedLine {
  std::int64_t number = 0;
  std::string_view rest;
  bool says_frame = false;
};

std::optional<NumberedLine> split_numbered(std::string_view line);

/// The rest of a numbered line, from gdb, pstack, eu-stack, coredumpctl, lldb or PyTorch.
std::optional<ParsedFrame> parse_numbered_frame(std::string_view rest, bool says_frame);

/// A frame of WinDbg, Dr. Watson, Apple, glog, folly or Abseil.
std::optional<ParsedFrame> parse_plain_frame(std::string_view line, Dialect dialect);

/// Whether `line`, as indented, is the rest of the numbered frame `start`, which the tool or a terminal wrapped.
bool continues_frame(std::string_view start, std::string_view line);

struct ShownLock {
  Address address = 0;
  std::string_view name;
  bool is_rwlock = false;
};

/// The lock among the arguments of a lock function's frame.
std::optional<ShownLock> parse_lock_argument(std::string_view frame);

}  // namespace inquest
