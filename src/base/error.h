#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace inquest {

/// A failure whose text is fit to show to the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input is sound, but of a kind that this reader does not take. In a folder it is skipped.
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

/// Runs `action`, and puts the file's name in front of any error that it throws.
template <typename Action>
auto naming_file(const std::string& path, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace inquest
