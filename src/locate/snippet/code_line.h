#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/scanner.h"
#include "model/locate_result.h"

namespace inquest {

/// A line of disassembly or of a hex dump: an address, then bytes, an instruction or both.
struct CodeLine {
  Address address = 0;
  /// Holds the line's bytes and its symbol.
  Snippet content;
  std::string text;
  bool has_arrow = false;
  /// It has no bytes either, so it is code only if it follows code.
  bool has_unknown_mnemonic = false;
  /// WinDbg shows the memory operand's value beside the current instruction.
  bool has_operand_note = false;
};

/// `next` is the line after it, to which Dr. Watson moves the mnemonic of a long instruction.
std::optional<CodeLine> read_code_line(std::string_view line, std::string_view next);

/// Appends one byte written as "8b", "0x8b" or "??"; "<8b>" also marks it. False if the word is no byte.
bool append_byte(std::string_view word, Snippet& run);
/// Appends an AArch64 instruction written as one number, "f9400001"; the kernel's "(f9400001)" also marks it.
bool append_word(std::string_view word, Snippet& run);
/// Appends bytes written without spaces.
bool append_joined_bytes(std::string_view word, Snippet& run);

/// The routine's name in a line that labels code, or nothing.
std::string read_label(std::string_view line);

}  // namespace inquest
