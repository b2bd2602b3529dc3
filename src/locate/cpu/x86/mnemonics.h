#pragma once

#include <Zydis/Zydis.h>

#include <string_view>
#include <vector>

namespace inquest::locate_x86 {

/// The instructions that a lower-case word may name, in Intel or AT&T syntax. Empty if it names none.
std::vector<ZydisMnemonic> mnemonics_named(std::string_view word);

/// ZYDIS_REGISTER_NONE unless the lower-case word names a register.
ZydisRegister register_named(std::string_view word);

/// "lock", "rep" and the like, in lower case.
bool is_instruction_prefix(std::string_view word);

/// Whether the first word of `text` is a mnemonic or a prefix.
bool starts_with_mnemonic(std::string_view text);

}  // namespace inquest::locate_x86
