#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace inquest {

/// The result of reading a process's memory. `not_kept` means that a stored case did not keep those bytes.
enum class ReadStatus : std::uint8_t { ok, not_mapped, not_dumped, truncated, not_kept };

/// Completes a sentence such as "the stack at 0x7ffc10 ...".
constexpr std::string_view describe(ReadStatus status) {
  constexpr std::array<std::string_view, 5> texts = {"is readable", "is not mapped", "was not dumped",
                                                     "is in the truncated part of the dump", "was not kept"};
  return texts.at(static_cast<std::size_t>(status));
}

}  // namespace inquest
