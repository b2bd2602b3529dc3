#pragma once

#include "base/file.h"
#include "dump/snapshot.h"

namespace inquest {

/// Writes a Linux process's threads, signal and memory as an ELF core. Memory that the snapshot lacks is left out, so
/// that a debugger says so, rather than showing zeros.
void write_core(const Snapshot& snapshot, const File& out);

}  // namespace inquest
