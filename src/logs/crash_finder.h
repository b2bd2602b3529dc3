#pragma once

#include <functional>

#include "input/stream.h"
#include "logs/unread_lines.h"
#include "model/logged_crash.h"

namespace inquest {

struct LogScan {
  std::function<void(LoggedCrash)> on_crash;
  /// Called for each block of text, to show that the scan is getting on.
  std::function<void()> on_progress;
  /// When the log was last written. It gives the year to dates that have none.
  Time latest = 0;
  /// For a stream that continues a log.
  std::uint64_t lines_before = 0;
};

struct LogScanResult {
  /// Only those near a crash.
  UnreadLines unread;
  /// The log ends within a report, which may yet be continued.
  bool ends_within_report = false;
};

/// Finds each crash in a log of any size. It searches for the dialects' phrases, and parses only the lines round them.
LogScanResult find_crashes(PeekableStream& stream, const LogScan& scan);

/// The names of the dialects that announce crashes, as words for a message.
std::string crash_reporters();

}  // namespace inquest
