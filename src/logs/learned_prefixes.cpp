#include "logs/learned_prefixes.h"

#include <algorithm>
#include <utility>

#include "base/scanner.h"
#include "logs/writer_parser.h"

namespace inquest {
namespace {

constexpr char any_number = '\1', any_calendar_name = '\2';
constexpr std::size_t max_prefix_size = 300, max_shapes = 64;

bool skip_calendar_name(Scanner& text) {
  constexpr std::string_view names = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun";
  Scanner ahead = text;
  const std::string_view word = ahead.take_while(is_letter);
  if (word.size() != 3 || !contains(names, word)) return false;
  text = ahead;
  return true;
}

/// A frame does not start in the middle of a word, a path or a quoted string.
bool may_start_at(std::string_view text, std::size_t at) {
  const char before = text[at - 1];
  if (is_space(text[at])) return false;
  return is_space(before) || (text[at] == '#' && before != '"') ||
         (std::string_view(":]|>=").find(before) != std::string_view::npos && text[at] != ':');
}

}  // namespace

LearnedPrefixes::Shape::Shape(std::string_view prefix) {
  for (Scanner text(trim(prefix)); !text.done(); text.skip_spaces()) {
    if (!text.digits().empty()) {
      pattern += any_number;
    } else if (skip_calendar_name(text)) {
      pattern += any_calendar_name;
    } else {
      const std::string_view letters = text.take_while(is_letter);
      const std::string_view literal = letters.empty() ? text.rest().substr(0, 1) : letters;
      if (letters.empty()) text.skip(literal);
      pattern += literal;
    }
  }
  margin = prefix.size() - (prefix.find_last_not_of(" \t") + 1);
}

std::optional<LinePrefix> LearnedPrefixes::Shape::take(std::string_view line) const {
  Scanner text(line);
  for (const char part : pattern) {
    text.skip_spaces();
    const bool matches = part == any_number          ? !text.digits().empty()
                         : part == any_calendar_name ? skip_calendar_name(text)
                                                     : text.skip({&part, 1});
    if (!matches) return std::nullopt;
  }
  std::string_view rest = text.rest();
  const std::string_view tag = trim(line.substr(0, line.size() - rest.size()));
  if (margin > 0 && !rest.empty() && !is_space(rest.front())) return std::nullopt;
  rest.remove_prefix(std::min({margin, rest.find_first_not_of(" \t"), rest.size()}));
  return LinePrefix{LinePrefix::Kind::learned, tag, rest};
}

std::optional<LinePrefix> LearnedPrefixes::take(std::string_view text) const {
  std::optional<LinePrefix> longest;
  for (const Shape& shape : shapes_) {
    const auto prefix = shape.take(text);
    if (prefix && (!longest || prefix->tag.size() > longest->tag.size())) longest = prefix;
  }
  return longest;
}

void LearnedPrefixes::add(Shape shape) {
  if (const auto known = std::ranges::find(shapes_, shape.pattern, &Shape::pattern); known != shapes_.end()) {
    known->margin = std::min(known->margin, shape.margin);
    return;
  }
  shapes_.push_front(std::move(shape));
  if (shapes_.size() > max_shapes) shapes_.pop_back();
}

void LearnedPrefixes::learn(std::string_view prefix) {
  if (!trim(prefix).empty() && prefix.size() <= max_prefix_size) add(Shape(prefix));
}

bool LearnedPrefixes::suspect(std::string_view line, std::string_view text) {
  bool is_quoted = false;
  for (std::size_t at = text.find_first_not_of(" \t") + 1; at < std::min(text.size(), max_prefix_size); ++at) {
    if (text[at - 1] == '"') is_quoted = !is_quoted;
    if (is_quoted || !may_start_at(text, at) || !WriterParser::is_unmistakable(trim(text.substr(at)))) continue;
    suspects_.push_back({Shape(text.substr(0, at)), std::string(line)});
    return true;
  }
  return false;
}

std::optional<std::string> LearnedPrefixes::confirm(std::string_view text) {
  const auto found =
      std::ranges::find_if(suspects_, [&](const Suspect& one) { return one.shape.take(text).has_value(); });
  if (found == suspects_.end()) return std::nullopt;
  Suspect confirmed = std::move(*found);
  suspects_.erase(found);
  add(std::move(confirmed.shape));
  return std::move(confirmed.line);
}

void LearnedPrefixes::expire(const LineHandler& give_up, bool all) {
  constexpr int max_age = 16;
  std::erase_if(suspects_, [&](Suspect& one) {
    if (++one.age <= max_age && !all) return false;
    give_up(one.line);
    return true;
  });
}

}  // namespace inquest
