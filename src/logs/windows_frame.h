#pragma once

#include <optional>
#include <string_view>

#include "logs/dialect.h"

namespace inquest {

/// A frame as the Windows debugging engine prints it: an optional number, columns of hex, then "module!function+0x1f".
struct WindowsFrame {
  ParsedFrame parsed;
  std::size_t columns = 0;
  /// The second column.
  std::optional<Address> return_address;
};

std::optional<WindowsFrame> parse_windows_frame(std::string_view line);

}  // namespace inquest
