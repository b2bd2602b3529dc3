#include "base/time.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <initializer_list>
#include <optional>

#include "base/error.h"
#include "base/scanner.h"

namespace inquest {
namespace {

constexpr std::string_view advice = "write it as 2026-03-01T10:00:00Z";

bool is_separator(char c) {
  return c == '-' || c == '/' || c == '.' || c == ',' || c == ' ';
}

std::size_t leading_digits(Scanner text) {
  return text.digits().size();
}

/// Consumes the first of the strptime formats that matches without splitting a number. `text` must end in a NUL.
std::optional<std::tm> take(Scanner& text, std::initializer_list<const char*> formats) {
  const std::string_view rest = text.rest();
  for (const char* format : formats) {
    std::tm fields{};
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    const char* const end = strptime(rest.data(), format, &fields);
    if (end == nullptr || is_digit(*end) || fields.tm_sec > 60) continue;
    text = Scanner(rest.substr(static_cast<std::size_t>(end - rest.data())));
    return fields;
  }
  return std::nullopt;
}

Time seconds_of_day(const std::tm& fields) {
  return Time{fields.tm_hour} * 3600 + Time{fields.tm_min} * 60 + fields.tm_sec;
}

/// Nothing for a day that does not exist, such as 30 February.
std::optional<Time> to_time(const std::optional<std::tm>& fields) {
  if (!fields) return std::nullopt;
  const auto date = std::chrono::year(fields->tm_year + 1900) / (fields->tm_mon + 1) / fields->tm_mday;
  const Time time = std::chrono::sys_days(date).time_since_epoch().count() * seconds_per_day + seconds_of_day(*fields);
  return date.ok() && is_plausible_time(time) ? std::optional(time) : std::nullopt;
}

/// `date` prints the year last: "Sun Mar  1 10:00:00 UTC 2026".
std::string with_year_before_clock(std::string text) {
  const std::size_t colon = text.find(':');
  const std::size_t clock = text.rfind(' ', colon);
  const std::size_t last = text.rfind(' ');
  if (colon == std::string::npos || clock == std::string::npos || last < colon || text.size() - last != 5 ||
      !is_digit(text[last + 1]))
    return text;
  return text.substr(0, clock) + text.substr(last) + text.substr(clock, last - clock);
}

/// Lets one format match "1 sept 2026", "1st sep. 2026" and "1-sep-2026": whatever separates two fields becomes a slash
/// and spaces. The length does not change.
std::string with_slashes(std::string_view date) {
  std::string text(date);
  for (std::size_t i = 1; i < text.size(); ++i) {
    const std::string_view pair = date.substr(i, 2);
    if (is_digit(date[i - 1]) && (pair == "st" || pair == "nd" || pair == "rd" || pair == "th"))
      text.replace(i, 2, "  ");
    if (date.substr(0, i).ends_with("sep") && date[i] == 't' && pair != "te") text[i] = ' ';
    if (is_separator(text[i])) text[i] = is_separator(text[i - 1]) ? ' ' : '/';
  }
  return text;
}

/// "20260301", optionally followed by the hour, the minute and the second.
std::optional<std::tm> take_compact_date(Scanner& text) {
  constexpr std::array formats = {"%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"};
  const std::size_t digits = leading_digits(text);
  if (digits < 8 || digits > 14 || digits % 2 != 0) return std::nullopt;
  return take(text, {formats[(digits - 8) / 2]});
}

std::optional<std::tm> take_date(Scanner& text, std::string_view written, std::optional<DateOrder> order) {
  if (leading_digits(text) > 4) return take_compact_date(text);
  const std::string slashed = with_slashes(text.rest());
  Scanner date(slashed);
  auto fields = leading_digits(date) == 4 ? take(date, {"%Y/%m/%d", "%Y/ %b/%d", "%Y%b%d"})
                                          : take(date, {"%d/ %b/%Y", "%b/%d/%Y", "%d%b%Y", "%b%d/%Y"});
  bool ambiguous = false;
  if (!fields) {
    fields =
        order == DateOrder::month_first ? take(date, {"%m/%d/%Y", "%d/%m/%Y"}) : take(date, {"%d/%m/%Y", "%m/%d/%Y"});
    // Dates with dots have the day first everywhere.
    ambiguous =
        fields && !order && text.rest().find('.') > 2 && fields->tm_mday <= 12 && fields->tm_mday != fields->tm_mon + 1;
  }
  if (fields && fields->tm_year + 1900 < 100) fail("the time '{}' has no four-digit year; {}", written, advice);
  if (ambiguous) fail("the time '{}' could have its day or its month first; {}", written, advice);
  text = Scanner(text.rest().substr(slashed.size() - date.rest().size()));
  return fields;
}

/// Seconds since midnight.
std::optional<Time> take_clock(Scanner& text) {
  if (!text.skip("t") && !text.skip("_") && !text.skip(":") && !text.skip(" at ")) text.take_while(is_separator);
  if (text.done()) return 0;
  auto clock = leading_digits(text) == 6 ? take(text, {"%H%M%S"}) : take(text, {"%H:%M:%S", "%H:%M"});
  if (!clock) clock = take(text, {"%I %p"});
  if (!clock) return std::nullopt;
  if (text.skip(".") || text.skip(",")) text.digits();
  text.skip_spaces();
  if (text.skip("am")) clock->tm_hour %= 12;
  if (text.skip("pm")) clock->tm_hour = clock->tm_hour % 12 + 12;
  return seconds_of_day(*clock);
}

/// Seconds east of UTC, if the text holds a zone or is empty. strptime's %z would refuse "UTC+1".
std::optional<Time> parse_zone(Scanner text) {
  if (!text.skip("utc") && !text.skip("gmt")) text.skip("z");
  if (text.done()) return 0;
  const bool west = text.skip("-");
  if (!west && !text.skip("+")) return std::nullopt;
  const auto offset = leading_digits(text) == 4 ? take(text, {"%H%M"}) : take(text, {"%H:%M", "%H"});
  // The zone's name may follow its offset.
  if (text.skip_spaces()) text.take_while([](char c) { return is_letter(c) || c == '(' || c == ')'; });
  if (!offset || !text.done()) return std::nullopt;
  return west ? -seconds_of_day(*offset) : seconds_of_day(*offset);
}

/// Seconds, milliseconds or microseconds, told apart by their length.
std::optional<Time> parse_unix_time(std::string_view written) {
  Scanner text(written);
  text.skip("@");
  const std::string_view digits = text.digits();
  if (text.skip(".")) text.digits();
  if (!text.done()) return std::nullopt;
  if (digits.size() != 9 && digits.size() != 10 && digits.size() != 13 && digits.size() != 16) return std::nullopt;
  return parse_integer(digits.substr(0, 10));
}

/// "2026030110" is both an hour of 2026 and a Unix time in 2034. A reading over a year in the future is implausible.
Time unix_time_or_hour(const std::string& digits, Time unix_time) {
  Scanner text(digits);
  const auto hour = to_time(take_compact_date(text));
  if (!hour || !text.done()) return unix_time;
  const Time latest = std::time(nullptr) + 365 * seconds_per_day;
  if ((*hour <= latest) != (unix_time <= latest)) return std::min(*hour, unix_time);
  fail("the time '{0}' could be a date with an hour, or Unix time; write {1} for the date, or @{0} for {2}", digits,
       format_time(*hour), format_time(unix_time));
}

}  // namespace

std::string format_time(Time time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900LL, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec);
}

Time parse_time(std::string_view written, std::optional<DateOrder> order) {
  const std::string lower = with_year_before_clock(to_lower(trim(written)));
  // The form that `export` writes comes first, because `import` reads millions of them.
  if (Scanner text(lower); lower.ends_with('z')) {
    if (const auto time = to_time(take(text, {"%Y-%m-%dt%H:%M:%Sz"})); time && text.done()) return *time;
  }
  if (const auto time = parse_unix_time(lower)) return unix_time_or_hour(lower, *time);

  Scanner text(lower);
  if (!lower.empty() && is_letter(lower.front()) && take(text, {"%a"})) {
    text.take_while(is_letter);
    text.take_while(is_separator);
  }
  const bool date_has_clock = leading_digits(text) > 8;
  const auto date = to_time(take_date(text, written, order));
  const auto clock = date_has_clock ? 0 : take_clock(text);
  text.skip_spaces();
  const auto zone = parse_zone(text);
  if (date && clock && zone && is_plausible_time(*date + *clock - *zone)) return *date + *clock - *zone;
  if (date && clock && !zone && is_letter(text.peek()))
    fail("the time '{}' names its zone, and such names are ambiguous; give an offset, as in 2026-03-01T10:00:00+01:00",
         written);
  if (Scanner days(lower); days.digits().size() == 5 && (days.done() || days.skip(".") || days.skip(",")))
    fail("the time '{}' looks like a spreadsheet's count of days; format the column as dates and save it again",
         written);
  fail("'{:.100}' is not a time; {}", written, advice);
}

std::optional<DateOrder> order_shown_by(std::string_view written) {
  Scanner text(written);
  const auto first = text.number();
  text.take_while(is_separator);
  const auto second = text.number();
  if (!first || !second || *first > 31 || *second > 31 || (*first > 12) == (*second > 12)) return std::nullopt;
  return *first > 12 ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace inquest
