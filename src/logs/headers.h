#pragma once

#include <optional>
#include <string_view>

#include "model/process.h"

namespace inquest {

/// The family of tools that wrote a stack, which decides how its frames are read.
enum class Dialect : std::uint8_t { numbered, coredumpctl, windbg, dr_watson, apple, signal_handler };

struct ThreadHeader {
  Dialect dialect = Dialect::numbered;
  /// The system's id where the line has it, else the tool's number for the thread.
  std::optional<ThreadId> id;
  std::string_view name;
  /// gdb's own number for the thread, which starts again in each process.
  std::optional<std::int64_t> number;
};

/// Lines are given without their indentation.
std::optional<ThreadHeader> parse_thread_header(std::string_view line);

/// Whether the line shows that what follows is another process, or the same one at another moment.
bool starts_new_snapshot(std::string_view line);

/// The thread that gdb says a following plain `bt` is of.
std::optional<ThreadId> parse_current_thread(std::string_view line);

}  // namespace inquest
