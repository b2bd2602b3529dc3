#pragma once

#include "base/bytes.h"

namespace inquest {

/// One zstd frame, with a checksum.
Bytes compress(ByteView plain);
/// Undoes `compress`, and refuses a result of more than `limit` bytes.
Bytes decompress(ByteView compressed, std::uint64_t limit);

}  // namespace inquest
