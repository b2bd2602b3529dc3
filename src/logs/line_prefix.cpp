#include "logs/line_prefix.h"

#include <algorithm>

#include "base/scanner.h"
#include "logs/dialect_table.h"

namespace inquest {
namespace {

using Kind = LinePrefix::Kind;

bool is_time_char(char c) {
  return is_digit(c) || c == ':' || c == '-' || c == '.' || c == ',' || c == '/' || c == '+' || c == 'T' || c == 'Z';
}

bool is_name_char(char c) {
  return is_word_char(c) || c == '-' || c == '.';
}

bool is_time_stamp(std::string_view word) {
  const auto count = [&](char c) { return std::count(word.begin(), word.end(), c); };
  return word.size() >= 5 && is_digit(word.front()) && std::all_of(word.begin(), word.end(), is_time_char) &&
         (count(':') >= 2 || count('-') >= 2 || count('/') == 2 || (count('.') == 1 && !word.ends_with(':')) ||
          (word.size() >= 10 && count('.') == 0));
}

bool skip_month_and_day(Scanner& text) {
  Scanner ahead = text;
  const std::string_view month = ahead.take_while(is_letter);
  if (month.size() != 3 || !contains("JanFebMarAprMayJunJulAugSepOctNovDec", month) || !ahead.skip_spaces() ||
      !ahead.number() || !ahead.skip(" ")) {
    return false;
  }
  text = ahead;
  return true;
}

LinePrefix prefix_before(Kind kind, std::string_view tag, Scanner text) {
  text.skip(":");
  text.skip(" ");
  return {kind, tag, text.rest()};
}

std::optional<LinePrefix> take_bracketed(Scanner text, char close) {
  const std::string_view inside = trim(text.take_while([close](char c) { return c != close; }));
  if (!text.skip({&close, 1}) || inside.empty() || inside.size() > 100) return std::nullopt;
  if (text.skip("<stdout>") || text.skip("<stderr>"))
    return prefix_before(Kind::rank, inside.substr(inside.find(',') + 1), text);
  for (Scanner words(inside); !words.done(); words.skip_spaces()) {
    if (is_time_stamp(words.word())) return prefix_before(Kind::noise, {}, text);
  }
  const std::string_view number = inside.substr(inside.starts_with("rank") ? 4 : 0);
  if (parse_integer(number)) return prefix_before(Kind::rank, number, text);
  if (contains(inside, " ") && !contains(inside, "pid=")) return std::nullopt;
  return prefix_before(Kind::other, inside, text);
}

/// A debugger's prompt, such as "(gdb)", has the form of a tag.
bool is_prompt(std::string_view line) {
  return std::ranges::any_of(dialects_with_initial(line.front()), [&](const Dialect* dialect) {
    const auto marker = dialect->parse_marker != nullptr ? dialect->parse_marker(line) : std::nullopt;
    return marker && marker->kind == Marker::Kind::prompt;
  });
}

}  // namespace

std::optional<LinePrefix> take_prefix(std::string_view line) {
  Scanner text(line);
  text.skip_spaces();
  if (text.skip("> ") || skip_month_and_day(text)) return LinePrefix{Kind::noise, {}, text.rest()};
  if (text.skip("[")) return take_bracketed(text, ']');
  if (text.peek() == '(' && is_prompt(text.rest())) return std::nullopt;
  if (text.skip("(")) return take_bracketed(text, ')');

  Scanner stamp = text;
  if (is_time_stamp(stamp.take_while(is_time_char)) && (stamp.done() || stamp.peek() == ' ' || stamp.skip("\t")))
    return prefix_before(Kind::noise, {}, stamp);
  const std::string_view name = text.take_while(is_name_char);
  if (name.empty()) return std::nullopt;
  if (text.rest() == ":" || text.rest().starts_with(": "))
    return prefix_before(parse_integer(name) ? Kind::rank : Kind::host, name, text);
  if (!text.skip_spaces()) return std::nullopt;
  if (text.skip("|")) return prefix_before(Kind::host, name, text);
  // Syslog: "host program[pid]: ".
  const bool is_syslog = !text.take_while(is_name_char).empty() && text.skip("[") && text.number() && text.skip("]:");
  return is_syslog ? std::optional(prefix_before(Kind::host, name, text)) : std::nullopt;
}

}  // namespace inquest
