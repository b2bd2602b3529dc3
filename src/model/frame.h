#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/process.h"

namespace inquest {

/// How a frame was found. The first four are for machine frames, most trusted first.
enum class Trust : std::uint8_t { context, cfi, frame_pointer, scan, interpreter };

std::string_view trust_name(Trust trust);

enum class Language : std::uint8_t { native, python, go, java, javascript };

std::string_view language_name(Language language);

/// An argument or a local variable of one frame.
struct Variable {
  std::string name;
  bool is_argument = false;
  std::string type;
  /// As gdb would print it. Nothing if the value is lost.
  std::optional<std::string> value;
  /// For a pointer to a struct: the struct, in the same form, unless an earlier variable has given it.
  std::string points_to;
};

/// Empty strings and line 0 mean "not known".
struct Frame {
  /// The return address, in any frame but the innermost.
  std::optional<Address> address;
  std::string module;
  /// From the start of the module.
  std::uint64_t module_offset = 0;
  std::string function;
  /// Other names of the same code, where the linker merged functions.
  std::vector<std::string> aliases;
  std::string file;
  int line = 0;
  bool inlined = false;
  Trust trust = Trust::context;
  Language language = Language::native;
  /// The code is the C library's, though it is linked into the program.
  bool in_static_libc = false;
  /// A log gave it, so `trust` means nothing.
  bool is_from_log = false;
  /// Only the crashing stack has any.
  std::vector<Variable> variables;

  /// Whether the function runs in an interpreter or a virtual machine, and so has no machine frame of its own.
  bool is_interpreted() const { return language != Language::native && language != Language::go; }
};

/// The same for a frame, which is "log" if a log gave it.
std::string_view trust_name(const Frame& frame);

/// What stands in a stack where the kernel called a signal handler.
constexpr std::string_view signal_frame_name = "<signal handler called>";

/// The function; else "module+0x1234"; else the address.
std::string frame_label(const Frame& frame);

struct ThreadStack {
  ThreadId id = 0;
  std::string name;
  /// Innermost first.
  std::vector<Frame> frames;
  /// Why the walk stopped before the outermost frame; empty if it did not.
  std::string incomplete;
};

}  // namespace inquest
