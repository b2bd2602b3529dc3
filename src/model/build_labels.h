#pragma once

#include <string_view>

namespace inquest {

/// Whether a label with this key says which code ran.
constexpr bool names_a_build(std::string_view key) {
  return key == "build" || key == "version" || key == "release" || key == "build_id" || key == "commit" ||
         key == "revision";
}

}  // namespace inquest
