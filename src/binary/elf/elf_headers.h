#pragma once

#include <elf.h>

#include <optional>

#include "arch/architecture.h"
#include "base/bytes.h"

namespace inquest {

constexpr Address page_mask = 0xfff;

/// ET_CORE and so on, from the start of a file; nothing unless it is ELF and reaches that far.
std::optional<unsigned> elf_type(std::string_view start);

/// Null for a CPU, or a byte order, that cannot be read.
const Architecture* elf_architecture(const Elf64_Ehdr& header);

/// An ELF header of either class, in the wider form. Nothing if the bytes are too few, or are no such header.
std::optional<Elf64_Ehdr> parse_elf_header(ByteView bytes);

std::size_t segment_header_size(const Elf64_Ehdr& header);

/// As many entries of the file's table of segments as `table` holds.
std::vector<Elf64_Phdr> parse_segment_headers(const Elf64_Ehdr& header, ByteView table);

}  // namespace inquest
