#include "binary/search/search_paths.h"

#include <array>
#include "base/environment_variable.h"

namespace inquest {

std::string default_symbol_store() {
  constexpr std::array<std::array<const char*, 2>, 3> places = {
      {{"INQUEST_SYMBOL_STORE", ""}, {"XDG_DATA_HOME", "/inquest/symbols"}, {"HOME", "/.local/share/inquest/symbols"}}};
  for (const auto& [variable, rest] : places) {
    if (const std::string value = environment_variable(variable); !value.empty()) return value + rest;
  }
  return {};
}

}  // namespace inquest
