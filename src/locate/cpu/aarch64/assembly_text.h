#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inquest::locate_aarch64 {

/// A line of assembly, normalised across debuggers: no comments or symbols, and one case, radix and set of aliases.
struct AssemblyText {
  explicit AssemblyText(std::string_view line);

  std::string mnemonic;
  /// Registers, conditions, shifts and "!".
  std::vector<std::string> words;
  /// Without zeros, which some debuggers omit.
  std::vector<std::uint64_t> numbers;
};

/// Whether a line can only be AArch64 assembly. False for `ret` and `nop`, which x86 also has.
bool looks_like_aarch64(std::string_view line);

}  // namespace inquest::locate_aarch64
