#include "logs/log_time.h"

#include <ctime>
#include <string>

#include "base/scanner.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr int no_year = -1;

/// Where the first "h:mm:ss" from `from` on has its first colon.
std::size_t find_clock(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find(':', from); at != npos; at = text.find(':', at + 1)) {
    if (at > 0 && at + 5 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]) && is_digit(text[at + 2]) &&
        text[at + 3] == ':' && is_digit(text[at + 4]) && is_digit(text[at + 5]))
      return at;
  }
  return npos;
}

/// Reads the date that ends the text. The longest one counts.
std::optional<std::tm> date_at_end(std::string_view text) {
  struct Format {
    const char* pattern;
    /// 0 for any. Dates of digits alone differ only in their length.
    std::size_t size = 0;
  };
  constexpr Format formats[] = {{"%Y-%m-%d", 10}, {"%Y/%m/%d", 10}, {"%d/%b/%Y"},  {"%d %b %Y"}, {"%b %d, %Y"},
                                {"%b %d"},        {"%Y%m%d", 8},    {"%y%m%d", 6}, {"%m-%d", 5}, {"%m%d", 4}};
  constexpr std::size_t max_size = 13;
  for (std::size_t start = saturating_sub(text.size(), max_size); start < text.size(); ++start) {
    const bool splits_word =
        start > 0 && (is_digit(text[start]) ? is_digit(text[start - 1]) : is_letter(text[start - 1]));
    if (splits_word || !is_word_char(text[start])) continue;
    const std::string date(text.substr(start));
    for (const Format& format : formats) {
      std::tm fields{};
      fields.tm_year = no_year;
      // Only glog writes a date as four digits, after the letter of its level.
      if (format.size == 4 && (start == 0 || !is_letter(text[start - 1]))) continue;
      const char* end =
          format.size == 0 || format.size == date.size() ? strptime(date.c_str(), format.pattern, &fields) : nullptr;
      if (end != nullptr && *end == '\0') return fields;
    }
  }
  return std::nullopt;
}

/// Seconds east of UTC.
std::optional<Time> take_zone(Scanner& text) {
  Scanner ahead = text;
  ahead.skip(" ");
  if (text.skip("Z") || ahead.skip("UTC") || ahead.skip("GMT")) return 0;
  const bool is_west = ahead.skip("-");
  if (!is_west && !ahead.skip("+")) return std::nullopt;
  std::string digits(ahead.digits());
  if (digits.size() == 2) digits += ahead.skip(":") ? ahead.digits() : "00";
  if (digits.size() != 4 || is_letter(ahead.peek())) return std::nullopt;
  const Time number = parse_integer(digits).value_or(0);
  const Time seconds = number / 100 * 3600 + number % 100 * 60;
  return is_west ? -seconds : seconds;
}

Time to_time(std::tm fields, std::optional<Time> zone) {
  fields.tm_isdst = -1;
  return zone ? timegm(&fields) - *zone : std::mktime(&fields);
}

std::optional<LoggedTime> time_at(std::string_view text, std::size_t colon, Time latest) {
  const std::size_t start = colon - (colon > 1 && is_digit(text[colon - 2]) ? 2 : 1);
  std::string_view before = text.substr(0, start);
  if (before.empty() || is_digit(before.back())) return std::nullopt;
  auto fields = date_at_end(trim(before.substr(0, before.size() - 1)));
  Scanner rest(text.substr(start));
  if (!fields) return std::nullopt;
  for (int* part : {&fields->tm_hour, &fields->tm_min, &fields->tm_sec}) {
    const std::int64_t value = rest.number().value_or(-1);
    if (value < 0 || value > 60) return std::nullopt;
    *part = static_cast<int>(value);
    if (part != &fields->tm_sec) rest.skip(":");
  }
  if (rest.skip(".") || rest.skip(",")) rest.digits();
  // ctime puts the year last.
  if (Scanner ahead = rest; fields->tm_year == no_year && before.size() > 6 && !is_digit(before[before.size() - 5]) &&
                            ahead.skip(" ") && (ahead.peek() == '1' || ahead.peek() == '2')) {
    if (const std::string_view year = ahead.digits();
        year.size() == 4 && !is_letter(ahead.peek()) && ahead.peek() != '-') {
      fields->tm_year = static_cast<int>(parse_integer(year).value_or(0) - 1900);
      rest = ahead;
    }
  }
  const auto zone = take_zone(rest);
  if (fields->tm_year == no_year) {
    const Time limit = latest + seconds_per_day;
    std::tm today{};
    gmtime_r(&limit, &today);
    fields->tm_year = today.tm_year;
    if (to_time(*fields, zone) > limit) --fields->tm_year;
  }
  const Time time = to_time(*fields, zone);
  return is_plausible_time(time) ? std::optional(LoggedTime{time, !zone}) : std::nullopt;
}

/// "1772359200.123456" at the start of a line, or after the clock of a glog line that was written before glog knew the
/// time zone.
std::optional<LoggedTime> unix_time_in(std::string_view line) {
  Scanner text(line);
  if (!text.skip_past("F0000 00:00:")) text.skip("[");
  const std::string_view digits = text.digits();
  if (digits.size() != 10 || !text.skip(".")) return std::nullopt;
  return LoggedTime{parse_integer(digits).value_or(0)};
}

}  // namespace

std::optional<LoggedTime> find_log_time(std::string_view text, Time latest) {
  constexpr std::size_t max_searched = 300;
  text = text.substr(0, max_searched);
  for (std::size_t colon = find_clock(text, 0); colon != npos; colon = find_clock(text, colon + 4)) {
    if (const auto time = time_at(text, colon, latest)) return time;
  }
  return unix_time_in(text);
}

}  // namespace inquest
