#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inquest {

/// Seconds since 1970, in UTC.
using Time = std::int64_t;

constexpr Time seconds_per_day = 86'400;

/// RFC 3339: "2026-03-01T10:00:00Z".
std::string format_time(Time time);

/// Reads RFC 3339 and its common respellings, dates with a month's name, and Unix time. No zone means UTC.
/// A date that could be read two ways (01/02/2026) is refused.
Time parse_time(std::string_view text);

}  // namespace inquest
