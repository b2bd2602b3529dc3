#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "input/stream.h"

namespace inquest {

/// Whether a file with this start is zstd, lz4, xz or gzip.
bool is_compressed(std::string_view start);

/// Decompresses a stream for which `is_compressed` is true. Concatenated frames are read as one.
std::unique_ptr<Stream> inflating_stream(std::unique_ptr<PeekableStream> compressed);

/// Returns nothing if the bytes are not compressed, are damaged, or inflate to more than `limit`.
std::optional<Bytes> inflate_all(ByteView compressed, std::size_t limit);

}  // namespace inquest
