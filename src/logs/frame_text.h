#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/scanner.h"
#include "logs/dialect.h"

// Parsers for the pieces that several dialects have in common.

namespace inquest {

/// The values of `Dialect::family`.
constexpr std::string_view debugger_family = "debugger";
constexpr std::string_view signal_handler_family = "signal handler";
constexpr std::string_view glibc_family = "backtrace_symbols";
constexpr std::string_view java_family = "Java";

/// A quick test that every line which `split_numbered` accepts will pass.
inline bool may_be_numbered(std::string_view line) {
  return line.starts_with('#') || line.starts_with('f') || line.starts_with('*') || is_digit(line.front());
}
std::optional<NumberedLine> split_numbered(std::string_view line);

/// Truncates `text` at the last `separator`, and returns what followed the separator.
std::string_view cut_last(std::string_view& text, std::string_view separator);
/// The text between the first `open` and the last `close`.
std::string_view between(std::string_view line, std::string_view open, char close);
std::optional<ThreadId> number_after(std::string_view line, std::string_view label);
/// Reads a decimal id, or a hexadecimal one that starts with "0x".
std::optional<ThreadId> take_thread_id(Scanner& text);

/// A `new_listing` marker if the line starts with one of `openings`.
std::optional<Marker> new_listing_at(std::string_view line, std::initializer_list<std::string_view> openings);

/// Demangles the name, and leaves the function empty for placeholders such as "??" and "n/a".
void set_function(Frame& frame, std::string_view name);
/// Sets the frame's module, and keeps the whole path.
void set_module(ParsedFrame& parsed, std::string_view path);
/// Removes "+0x1f" from the end of `name`, and makes it the frame's offset.
bool cut_function_offset(std::string_view& name, ParsedFrame& parsed);
/// Reads "file:line" or "file:line:column".
bool set_position(Frame& frame, std::string_view position);
/// Moves " at file:line" or " from module" from the end of `text` into the frame.
bool cut_location(std::string_view& text, Frame& frame);
/// Where gdb's " (name=value, ...)" or " ()" starts, or npos.
std::size_t find_arguments(std::string_view text);
std::optional<LockArgument> parse_lock_argument(std::string_view text);

struct ModuleOffset {
  std::string_view path;
  std::uint64_t offset = 0;
  std::string_view build_id;

  void apply_to(ParsedFrame& parsed) const;
};

/// Removes "(path+0x1f)" from the end of `text`, with any "(BuildId: ...)" after it.
std::optional<ModuleOffset> cut_module_offset(std::string_view& text);

/// "@ ADDRESS REST" or "PC: @ ADDRESS REST", as the signal handlers of glog, Abseil and folly print a frame.
struct HandlerLine {
  Address address = 0;
  bool has_hex_prefix = false;
  bool is_pc = false;
  std::string_view rest;

  ParsedFrame frame_named(std::string_view function) const;
};

std::optional<HandlerLine> split_handler_line(std::string_view line);
/// "module(symbol+0x1f) [0x7f10]", as glibc's backtrace_symbols prints a frame, and the programs that demangle it.
std::optional<ParsedFrame> parse_glibc_frame(std::string_view line);

/// "at package.Class.method(File.java:12)".
std::optional<ParsedFrame> parse_java_frame(std::string_view line);

/// Reads `File "a.py", line 12`, and leaves `text` after it.
std::optional<ParsedFrame> take_python_position(Scanner& text);

/// Those handlers start each message with "*** ".
bool is_handler_message(std::string_view line);

}  // namespace inquest
