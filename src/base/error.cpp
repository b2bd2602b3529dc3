#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace inquest {
namespace {

std::string with_nuls_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '\0' ? std::string_view("\\x00") : std::string_view(&c, 1);
  return escaped;
}

}  // namespace

Error::Error(std::string_view text) : std::runtime_error(with_nuls_escaped(text)) {}

std::string system_error_text() {
  return std::generic_category().message(errno);
}

}  // namespace inquest
