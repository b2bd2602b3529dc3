#pragma once

#include <vector>

#include "dump/snapshot.h"

namespace inquest {

/// Finds the loaded programs and libraries from the mappings and from the ELF headers in memory.
/// Where no mapping names its file, the loader's list does.
/// Where the dump left a mapping's permissions out, they are filled in from those headers.
void find_modules(Process& process, Memory& memory);

}  // namespace inquest
