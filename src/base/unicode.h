#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

void remove_byte_order_mark(std::string& text);

/// A whole UTF-8, UTF-16 or Windows-1252 file as UTF-8, with "\n" line ends, plain spaces and no byte-order mark.
std::string decode_text(std::string_view content);

/// For names, paths and messages, which have no known encoding. A byte that is not valid UTF-8 becomes the Windows-1252
/// character with that code. Stores and exported lines depend on this mapping, so it must not change.
std::string to_valid_utf8(std::string_view text);

/// Unicode's composed normal form. Text that is not valid UTF-8 is returned unchanged.
std::string to_nfc(std::string_view text);

/// Lower case for every script that has it.
std::string to_lower_unicode(std::string_view text);
/// Whether `text` holds `lower_part`, which is in lower case, in any letter case.
bool contains_in_any_case(std::string_view text, std::string_view lower_part);

/// Replaces no-break spaces, which web pages and mail put into pasted text.
void replace_no_break_spaces(std::string& text);

/// Escapes control and text-direction characters, so that the text is safe to print on a terminal.
std::string printable(std::string_view text);

}  // namespace inquest
