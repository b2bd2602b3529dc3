#pragma once

#include <vector>

#include "base/bytes.h"
#include "input/byte_source.h"
#include "model/process.h"

namespace inquest {

/// Adds what the note segment at `place` says to `process`, whose mappings are then the file-backed ones only.
/// Returns the segment's hash.
std::string read_core_notes(ByteSource& core, Range place, Process& process);

std::map<std::uint64_t, std::uint64_t> read_auxiliary_vector(ByteView bytes, unsigned pointer_size);

/// The kernel marks the path of a file that was deleted or replaced while it was mapped.
std::string without_deleted_mark(std::string_view path);

}  // namespace inquest
