#pragma once

#include "input/stream.h"
#include "logs/log_sink.h"
#include "logs/unread_lines.h"

namespace inquest {

/// Sends every stack in the log, in any dialect, to the sink. Returns the frame-like lines that could not be read.
UnreadLines parse_log(PeekableStream& stream, LogSink& sink);

}  // namespace inquest
