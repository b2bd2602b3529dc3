#pragma once

#include <string_view>

#include "dump/snapshot.h"
#include "input/byte_source.h"

namespace inquest {

/// Whether content with this start is a dump of any known format.
bool looks_like_dump(std::string_view start);

/// Every command reads its dumps through this. Throws WrongKind if the input is not a dump.
Snapshot read_dump(OpenInput input);

}  // namespace inquest
