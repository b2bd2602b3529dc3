#pragma once

#include <optional>
#include <string>

#include "codec/json_reader.h"

namespace inquest {

/// A record of the journal, of Docker, or of a structured logger, as syslog would have written it.
struct LogRecord {
  /// "TIME HOST PROGRAM[PID]: ", as far as the record has those.
  std::string prefix;
  /// It may have many lines.
  std::string text;
};

/// Nothing if the value has no text that could be a log's.
std::optional<LogRecord> read_log_record(const JsonValue& record);

}  // namespace inquest
