#pragma once

#include <memory>

#include "binary/elf_file.h"

namespace inquest {

/// A copy in memory that libdw 0.188 can read, of a file that it cannot: one whose sections are compressed with zstd,
/// or a file of dwz's that holds only strings. Null for any other file.
std::unique_ptr<ElfFile> mended_for_libdw(const ElfFile& file);

}  // namespace inquest
