#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inquest {

/// Seconds since 1970, in UTC.
using Time = std::int64_t;

constexpr Time seconds_per_day = 86'400;

/// RFC 3339: "2026-03-01T10:00:00Z".
std::string format_time(Time time);

/// From 1970 to 9998: the times that `parse_time` accepts.
constexpr bool is_plausible_time(Time time) {
  return time >= 0 && time < 253'370'764'800;
}

enum class DateOrder : std::uint8_t { day_first, month_first };

/// Reads RFC 3339 and its common respellings, dates with a month's name, digits such as 2026030110, and Unix time.
/// No zone means UTC. A date that could be read two ways (01/02/2026) is refused, unless its order is given.
Time parse_time(std::string_view text, std::optional<DateOrder> order = std::nullopt);

/// The order of a numeric date that can be read only one way, such as 25/03/2026.
std::optional<DateOrder> order_shown_by(std::string_view text);

}  // namespace inquest
