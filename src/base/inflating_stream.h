#pragma once

#include <memory>
#include <string_view>

#include "base/stream.h"

namespace inquest {

/// Whether a file that starts so is zstd, lz4, xz or gzip.
bool is_compressed(std::string_view start);

/// Inflates a stream for which `is_compressed` holds. Concatenated frames are read as one.
std::unique_ptr<Stream> inflating_stream(std::unique_ptr<PeekableStream> compressed);

}  // namespace inquest
