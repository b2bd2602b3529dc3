#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// The text as one word of a suggested shell command, quoted if it has special characters.
std::string shell_word(std::string_view text);

}  // namespace inquest
