#pragma once

#include <elf.h>

#include <optional>

#include "base/bytes.h"

namespace inquest {

/// An ELF header of either class, in the wider form. Nothing if the bytes are too few, or are no such header.
std::optional<Elf64_Ehdr> parse_elf_header(ByteView bytes);

std::size_t segment_header_size(const Elf64_Ehdr& header);

/// As many entries of the file's table of segments as `table` holds.
std::vector<Elf64_Phdr> parse_segment_headers(const Elf64_Ehdr& header, ByteView table);

}  // namespace inquest
