#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

struct ElfNote {
  std::string_view owner;
  std::uint32_t type = 0;
  ByteView content;
};

/// Visits each whole note. Returns how many bytes those take.
std::size_t for_each_note(ByteView notes, std::uint64_t alignment, const std::function<void(const ElfNote&)>& visit);

struct BuildNotes {
  std::string build_id;
  std::string package_version;

  /// Takes whichever of the two the segment holds.
  void read(ByteView notes, std::uint64_t alignment);
};

}  // namespace inquest
