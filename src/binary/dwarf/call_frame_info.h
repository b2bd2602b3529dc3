#pragma once

#include <elfutils/libdw.h>

#include <optional>

#include <vector>
#include "binary/elf/elf_file.h"
#include "model/unwind_rule.h"

namespace inquest {

/// The rule at an address in an .eh_frame or .debug_frame table, which may be null.
std::optional<UnwindRule> read_unwind_rule(Dwarf_CFI* table, Address address, const Architecture& architecture);

/// The extent of the function at an address, from the search table in .eh_frame_hdr. Stripping leaves that in place.
std::optional<Range> function_extent_from_eh_frame(const ElfFile& file, Address address);
/// The start of each function in that table.
std::vector<Address> function_starts_from_eh_frame(const ElfFile& file);

}  // namespace inquest
