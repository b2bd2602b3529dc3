#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// The text as one word of a command that the user is invited to paste, quoted if a shell would act on it.
std::string shell_word(std::string_view text);

}  // namespace inquest
