#include "base/short_name.h"

#include "base/text.h"

namespace inquest {
namespace {

constexpr bool continues_character(char c) {
  return (c & 0xc0) == 0x80;
}

/// The length of what `text` starts with if that has brackets that enclose nothing to leave out; else 0.
std::size_t literal_length(std::string_view text, bool is_outermost) {
  for (const std::string_view literal : {"operator()", "operator<=>", "operator<<", "operator>>", "operator<",
                                         "operator>", "->", "(anonymous namespace)"}) {
    if (text.starts_with(literal)) return literal.size();
  }
  // This starts the file and line of a site.
  return is_outermost && text.starts_with(" (") ? 2 : 0;
}

std::string without_brackets_below(std::string_view name, int kept_depth) {
  constexpr std::string_view sign = "...";
  std::string kept;
  int depth = 0;
  std::size_t inside = 0;
  for (std::size_t i = 0, length = 0; i < name.size(); i += length) {
    length = literal_length(name.substr(i), depth == 0);
    const char c = length == 0 ? name[i] : ' ';
    length = std::max<std::size_t>(length, 1);
    const bool closes = (c == '>' || c == ')') && depth > 0;
    if (closes) --depth;
    if (closes && depth == kept_depth) kept += i - inside > sign.size() ? sign : name.substr(inside, i - inside);
    if (depth <= kept_depth) kept += name.substr(i, length);
    if ((c == '<' || c == '(') && depth++ == kept_depth) inside = i + 1;
  }
  // Other tools cut long names, which leaves brackets open.
  if (depth > kept_depth) kept += sign;
  return kept;
}

}  // namespace

std::string clipped(std::string_view text, std::size_t max_size) {
  if (text.size() <= max_size) return std::string(text);
  while (max_size > 0 && continues_character(text[max_size])) --max_size;
  return std::string(text.substr(0, max_size)) + "...";
}

std::string short_name(std::string_view name, std::size_t max_size) {
  if (name.size() <= max_size) return std::string(name);
  std::string kept = without_brackets_below(name, 1);
  // In Rust's "<Type as Trait>::method", the brackets hold the name itself.
  if (kept.size() > max_size && !name.starts_with('<')) kept = without_brackets_below(name, 0);
  if (kept.size() <= 2 * max_size) return kept;
  std::size_t start = kept.size() - max_size;
  while (start < kept.size() && continues_character(kept[start])) ++start;
  return "..." + kept.substr(start);
}

std::string with_short_names(std::string_view sentence) {
  constexpr std::size_t max_arguments_size = 60;
  std::string kept;
  std::size_t copied = 0, open = 0;
  int depth = 0;
  for (std::size_t i = 0; i < sentence.size(); ++i) {
    if (const std::size_t length = literal_length(sentence.substr(i), false); length > 0) {
      i += length - 1;
    } else if (sentence[i] == '<' && (depth > 0 || (i > 0 && is_word_char(sentence[i - 1])))) {
      if (depth++ == 0) open = i + 1;
    } else if (sentence[i] == '>' && depth > 0) {
      --depth;
      if (depth > 0 || i - open <= max_arguments_size) continue;
      kept.append(sentence.substr(copied, open - copied)).append("...");
      copied = i;
    }
  }
  return kept.append(sentence.substr(copied));
}

}  // namespace inquest
