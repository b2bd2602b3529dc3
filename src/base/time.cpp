#include "base/time.h"

#include <array>
#include <ctime>
#include <optional>

#include "base/error.h"
#include "base/scanner.h"

namespace inquest {
namespace {

struct Date {
  std::int64_t year = 0;
  std::int64_t month = 0;
  std::int64_t day = 0;
};

void skip_separators(Scanner& text) {
  text.take_while([](char c) { return contains("-/., ", {&c, 1}); });
}

std::optional<std::int64_t> take_month_name(Scanner& text) {
  constexpr std::array<std::string_view, 12> months = {"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
  Scanner ahead = text;
  const std::string_view name = ahead.take_while(is_letter);
  for (std::size_t i = 0; name.size() >= 3 && i < months.size(); ++i) {
    if (months[i].starts_with(name)) {
      text = ahead;
      return static_cast<std::int64_t>(i) + 1;
    }
  }
  return std::nullopt;
}

void skip_weekday(Scanner& text) {
  for (const std::string_view day : {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}) {
    if (!text.rest().starts_with(day)) continue;
    text.take_while(is_letter);
    skip_separators(text);
  }
}

void skip_ordinal_ending(Scanner& text) {
  for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
    if (text.skip(ending)) return;
  }
}

std::optional<Date> take_date(Scanner& text, std::string_view original, std::optional<DateOrder> order) {
  skip_weekday(text);
  std::array<std::int64_t, 3> parts{};
  std::optional<std::size_t> named_month;
  const bool dotted = text.rest().find('.') <= 2;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) skip_separators(text);
    auto part = take_month_name(text);
    if (part) named_month = i;
    if (!part) part = text.number();
    if (!part) return std::nullopt;
    if (i == 0 && *part > 10'000'000) return Date{*part / 10000, *part / 100 % 100, *part % 100};
    if (i < 2) skip_ordinal_ending(text);
    parts[i] = *part;
  }
  const auto [first, second, third] = parts;
  if (first > 99) return Date{first, second, third};
  if (third < 100) fail("the time '{}' has no year of four digits; write it as 2026-03-01T10:00:00Z", original);
  if (named_month == 0U || second > 12) return Date{third, first, second};
  if (!named_month && first <= 12 && order == DateOrder::month_first) return Date{third, first, second};
  if (named_month || order || dotted || first > 12 || first == second) return Date{third, second, first};
  fail("the time '{}' could have its day or its month first; write it as 2026-03-01T10:00:00Z", original);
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

std::optional<std::int64_t> take_clock(Scanner& text) {
  if (!text.skip("t") && !text.skip("_") && !text.skip(":") && !text.skip(" at ")) skip_separators(text);
  if (text.done()) return 0;
  Scanner compact = text;
  const bool run_together = compact.digits().size() == 6;
  std::int64_t hour = text.number().value_or(-1);
  std::int64_t minute = text.skip(":") ? text.number().value_or(-1) : -1;
  if (const std::string_view rest = trim(text.rest()); minute < 0 && (rest.starts_with("am") || rest.starts_with("pm")))
    minute = 0;
  std::int64_t second = text.skip(":") ? text.number().value_or(-1) : 0;
  if (run_together) {
    second = hour % 100;
    minute = hour / 100 % 100;
    hour /= 10000;
  }
  if (text.skip(".") || text.skip(",")) text.digits();
  text.skip_spaces();
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
  if (text.skip("am")) hour %= 12;
  if (text.skip("pm")) hour = hour % 12 + 12;
  return hour * 3600 + minute * 60 + second;
}

std::optional<std::int64_t> take_zone(Scanner& text) {
  text.skip_spaces();
  if (!text.skip("utc") && !text.skip("gmt")) text.skip("z");
  if (text.done()) return 0;
  const bool west = text.skip("-");
  if (!west && !text.skip("+")) return std::nullopt;
  const std::string_view digits = text.digits();
  const std::int64_t number = parse_integer(digits).value_or(-1);
  const std::int64_t hours = digits.size() == 4 ? number / 100 : number;
  const std::int64_t minutes = digits.size() == 4 ? number % 100 : text.skip(":") ? text.number().value_or(-1) : 0;
  // The zone's name may follow its offset.
  if (text.skip_spaces()) text.take_while([](char c) { return is_letter(c) || c == '(' || c == ')'; });
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !text.done()) return std::nullopt;
  return (hours * 3600 + minutes * 60) * (west ? -1 : 1);
}

std::optional<Time> midnight_of(const Date& date) {
  if (date.year < 1970 || date.year > 9998 || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) {
    return std::nullopt;
  }
  std::tm parts{};
  parts.tm_year = static_cast<int>(date.year - 1900);
  parts.tm_mon = static_cast<int>(date.month - 1);
  parts.tm_mday = static_cast<int>(date.day);
  const Time time = timegm(&parts);
  if (parts.tm_mday != date.day) return std::nullopt;
  return time;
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

}  // namespace

std::string format_time(Time time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900LL, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec);
}

Time parse_time(std::string_view written, std::optional<DateOrder> order) {
  const std::string lower = with_year_before_clock(to_lower(trim(written)));
  if (const auto time = parse_unix_time(lower)) return *time;
  Scanner text(lower);
  const auto date = take_date(text, written, order);
  const auto midnight = date ? midnight_of(*date) : std::nullopt;
  const auto clock = take_clock(text);
  const std::string_view zone_text = trim(text.rest());
  const auto zone = take_zone(text);
  if (midnight && clock && zone && is_plausible_time(*midnight + *clock - *zone)) return *midnight + *clock - *zone;
  if (midnight && clock && !zone && is_letter(zone_text.front()))
    fail("the time '{}' names its zone, which can mean several; give an offset, as in 2026-03-01T10:00:00+01:00",
         written);
  if (Scanner days(lower); days.digits().size() == 5 && (days.done() || days.skip(".") || days.skip(",")))
    fail("the time '{}' looks like a spreadsheet's count of days; format the column as dates and save it again",
         written);
  fail("'{:.100}' is not a time; write it as 2026-03-01T10:00:00Z", written);
}

std::optional<DateOrder> order_shown_by(std::string_view written) {
  Scanner text(written);
  const auto first = text.number();
  skip_separators(text);
  const auto second = text.number();
  if (!first || !second || *first > 31 || *second > 31 || (*first > 12) == (*second > 12)) return std::nullopt;
  return *first > 12 ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace inquest
