#pragma once

#include "input/byte_source.h"

namespace inquest {

/// Random access to a stream, in bounded memory and at most three passes. It keeps the blocks that are expected or
/// were lately read. For any other it starts the stream again, or looks in the spool that a pipe is copied to.
std::unique_ptr<ByteSource> streamed_source(OpenInput input);

}  // namespace inquest
