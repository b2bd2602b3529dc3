#pragma once

#include <span>

#include "runtime/waiting/library_waits.h"

namespace inquest {

/// Some locks record no owner, but are held only while a thread runs certain code. This names the owner if exactly one
/// thread is in that code.
std::optional<ThreadId> owner_by_stacks(ProcessImage& image, std::span<const ParkedThread> threads,
                                        const ParkedThread& waiter, const LibraryWait& wait);

}  // namespace inquest
