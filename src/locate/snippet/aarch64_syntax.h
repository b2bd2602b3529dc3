#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inquest {

/// A line of AArch64 assembly, without what debuggers differ in: comments, symbols, case, radix and aliases.
struct Aarch64Text {
  explicit Aarch64Text(std::string_view line);

  std::string mnemonic;
  /// Registers, conditions, shifts and "!".
  std::vector<std::string> words;
  /// All but zeros, which may be left out.
  std::vector<std::uint64_t> numbers;
};

/// Whether a line of assembly can only be AArch64's. `ret` and `nop` cannot tell.
bool looks_like_aarch64(std::string_view line);

}  // namespace inquest
