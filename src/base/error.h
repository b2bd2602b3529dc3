#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace inquest {

/// A failure whose text can be shown to the user.
class Error : public std::runtime_error {
 public:
  /// A NUL in `text` is written as \x00, because it would end the text that `what()` returns.
  explicit Error(std::string_view text);
};

/// The input is not damaged, but is in a format that this reader does not support. In a folder it is skipped.
class WrongKind : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// The text for the current errno.
std::string system_error_text();

/// Runs `action`, and puts `context` (often a file's name) in front of any error that it throws.
template <typename Action>
auto with_context(const std::string& context, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  }
}

}  // namespace inquest
