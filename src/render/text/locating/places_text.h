#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/locate_result.h"
#include "render/text/terminal_text.h"

namespace inquest {

std::string signed_hex(std::int64_t value);
/// "a.c:12", with the file's name alone; empty if the line is unknown.
std::string short_position(SourcePlace place);
/// A routine's name, or else its address.
std::string routine_label(const std::string& function, std::optional<Address> address);
/// An inline chain, one line for each level.
void write_chain(TerminalText& out, std::string_view label, const std::vector<SourcePlace>& chain);

}  // namespace inquest
