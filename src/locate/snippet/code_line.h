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
  /// The file that lldb names when no process runs.
  std::string module;
  /// It has gdb's "<name+4>:".
  bool has_position = false;
  /// A line that is not code follows it.
  bool ends_group = false;
  /// The line has no bytes and no known mnemonic, so it counts as code only if it follows code.
  bool has_unknown_mnemonic = false;
  /// WinDbg shows the memory operand's value beside the current instruction.
  bool has_operand_note = false;
};

/// `next` is the following line, where Dr. Watson prints the mnemonic of a long instruction.
std::optional<CodeLine> read_code_line(std::string_view line, std::string_view next);

/// Appends one byte written as "8b", "0x8b", "0x4" or "??". "<8b>" also marks it as faulting. False for any other word.
bool append_byte(std::string_view word, Snippet& run);
/// Appends the bytes, separated by spaces, that `line` starts with, and moves past them.
void read_spaced_bytes(Scanner& line, Snippet& run);
bool is_only_bytes(std::string_view text);
/// Appends bytes written without spaces.
bool append_joined_bytes(std::string_view word, Snippet& run);

/// Sets the line's instruction text, with single spaces and without notes such as "ds:0023:00000010=????????".
void read_text(std::string_view text, CodeLine& line);

/// The routine's name in a line that labels code, or nothing.
std::string read_label(std::string_view line);

}  // namespace inquest
