#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/locate_result.h"

namespace inquest {

/// Reads a report of code as bytes without addresses that starts at `lines[at]`: the kernel's, Go's, Valgrind's or
/// Redis's. Moves `at` to its last line.
std::optional<Snippet> read_byte_dump(std::span<const std::string_view> lines, std::size_t& at);

/// Text that is nothing but bytes. With `may_hold_addresses`, a word of 8 or 16 hex digits is refused as ambiguous.
Snippet read_hex(std::string text, bool may_hold_addresses);

}  // namespace inquest
