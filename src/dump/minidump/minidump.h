#pragma once

#include <string_view>

#include "dump/snapshot.h"
#include "input/byte_source.h"

namespace inquest {

bool looks_like_minidump(std::string_view start);

/// Reads a minidump from Windows, Breakpad or Crashpad. A damaged stream costs a warning, unless it leaves no thread.
Snapshot read_minidump(OpenInput input);

}  // namespace inquest
