#pragma once

#include "app/locating/locate.h"
#include "dump/snapshot.h"

namespace inquest {

/// The code around the original fault. A core omits code that is unchanged on disk, so it may come from the binary.
Snippet snippet_of_dump(const Snapshot& snapshot, const LocateOptions& options);

}  // namespace inquest
