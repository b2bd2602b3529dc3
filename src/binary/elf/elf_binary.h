#pragma once

#include <memory>

#include "binary/binary.h"
#include "binary/search/file_search.h"

namespace inquest {

/// `search` finds the debug files, when they are first needed.
std::unique_ptr<Binary> make_elf_binary(std::unique_ptr<ElfFile> file, const Architecture& architecture,
                                        std::shared_ptr<FileSearch> search);

}  // namespace inquest
