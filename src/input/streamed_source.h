#pragma once

#include "input/byte_source.h"

namespace inquest {

/// Random access to a stream, in bounded memory and at most three passes. It caches the blocks that are expected or
/// were recently read. For any other block it restarts the stream, or reads the copy that is made of a pipe.
std::unique_ptr<ByteSource> streamed_source(OpenInput input);

}  // namespace inquest
