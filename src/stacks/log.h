#pragma once

#include <string>

#include "input/stream.h"
#include "model/results.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Adds the threads of a backtrace log, or of saved stacks. Throws WrongKind if there are none.
void read_log(PeekableStream& stream, const std::string& path, ThreadTable& table, Warnings& warnings);

/// A source that is a whole file.
Source source_of_file(const std::string& path);

}  // namespace inquest
