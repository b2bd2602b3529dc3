#pragma once

#include "input/stream.h"
#include "logs/log_sink.h"
#include "logs/unread_lines.h"

namespace inquest {

/// Whether a file that starts like this is no text.
bool is_binary(std::string_view start);

/// Sends every stack in the log, in any dialect, to the sink. Returns the frame-like lines that could not be read.
UnreadLines parse_log(PeekableStream& stream, LogSink& sink);

}  // namespace inquest
