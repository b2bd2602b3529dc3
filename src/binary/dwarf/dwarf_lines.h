#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

namespace inquest {

/// The file and line of an address. It picks among the line table's rows as gdb does, so that the two agree.
SourceFrame line_at(Dwarf_Die unit, Address address);

/// The nearest line at or before an address whose file `skips` does not match.
SourceFrame last_line_outside(Dwarf_Die unit, Address address, bool (*skips)(std::string_view file));

/// The file and line from which an inlined function was called.
SourceFrame call_site_of(Dwarf_Die inlined);

}  // namespace inquest
