#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

namespace inquest {

/// The file and line of an address. It picks among the line table's rows as gdb does, so that the two agree.
SourceFrame line_at(Dwarf_Die unit, Address address);

/// The file and line from which an inlined function was called.
SourceFrame call_site_of(Dwarf_Die inlined);

}  // namespace inquest
