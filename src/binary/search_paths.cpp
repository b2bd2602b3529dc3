#include "binary/search_paths.h"

#include <array>
#include <cstdlib>

namespace inquest {

std::string default_symbol_store() {
  constexpr std::array<std::array<const char*, 2>, 3> places = {
      {{"INQUEST_SYMBOL_STORE", ""}, {"XDG_DATA_HOME", "/inquest/symbols"}, {"HOME", "/.local/share/inquest/symbols"}}};
  for (const auto& [variable, rest] : places) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::string(value) + rest;
  }
  return {};
}

}  // namespace inquest
