#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inquest {

/// A debug section as it is stored, which may be compressed.
struct DebugSection {
  std::string_view name;
  ByteView stored;
  /// Elf64_Chdr's `ch_type`; 0 if the section is not compressed.
  std::uint32_t compression = 0;
  /// Of its content.
  std::uint64_t size = 0;
};

/// Passes the content of one of the file's sections to `take`, piece by piece, so that little memory is needed.
/// Returns false if the section is damaged. `take` never gets more than the section's `size` in all.
bool inflate_section(const ElfFile& file, const DebugSection& section,
                     const std::function<void(std::uint64_t offset, ByteView piece)>& take);

}  // namespace inquest
