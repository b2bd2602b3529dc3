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

/// Visits each complete note (System V gABI, "Note Section"). Returns their total size in bytes.
std::size_t for_each_note(ByteView notes, std::uint64_t alignment, const std::function<void(const ElfNote&)>& visit);

struct BuildNotes {
  std::string build_id;
  std::string package_version;

  /// Reads the NT_GNU_BUILD_ID note and the packaging metadata note, if the segment has them.
  void read(ByteView notes, std::uint64_t alignment);
};

}  // namespace inquest
