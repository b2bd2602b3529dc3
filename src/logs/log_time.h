#pragma once

#include <optional>
#include <string_view>

#include "model/logged_crash.h"

namespace inquest {

/// The first date and time of day in the text, as loggers write them. A date without a year is put in the last year
/// that does not take it past `latest`. A time without a zone is in this machine's zone.
std::optional<LoggedTime> find_log_time(std::string_view text, Time latest);

}  // namespace inquest
