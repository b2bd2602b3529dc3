#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

std::string to_base64(ByteView bytes);
/// Padding is optional. Any other character outside the alphabet is an Error.
Bytes from_base64(std::string_view text);

}  // namespace inquest
