#pragma once

#include "binary/binary.h"
#include "binary/dwarf/dwarf_index.h"

namespace inquest {

/// As `Binary::source_path`.
std::string path_of_source(const DwarfIndex& index, Address address, const std::string& file);

/// `line_tables` is the content of .debug_line.
CompiledSource read_compiled_source(DwarfIndex& index, ByteView line_tables, Address address, const std::string& file);

}  // namespace inquest
