#pragma once

#include <functional>
#include <string>

#include "app/cases/analyser.h"
#include "model/results.h"

namespace inquest {

struct LogReading {
  std::function<void(Case)> on_case;
  /// Called now and then while a long log has no crash.
  std::function<void()> on_progress;
  /// For text that continues a log.
  std::uint64_t lines_before = 0;
};

struct LogOutcome {
  Warnings warnings;
  /// The log ends within a report, which may yet be continued.
  bool ends_within_report = false;
};

/// Whether `read_log_cases` would read content that starts like this.
bool looks_like_log(std::string_view start);

/// Makes one case of each crash in a log, however many of its lines tell of that crash.
LogOutcome read_log_cases(Analyser& analyser, OpenInput input, const std::string& path, const LogReading& reading);

/// Two hosts can log the very same lines, so call this once a case has its labels.
void add_host_to_id(std::string& id, const Circumstances& circumstances);

/// The error for a log that was expected to hold a crash.
std::string why_no_crash();

}  // namespace inquest
