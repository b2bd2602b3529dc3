#include "signature/function_name.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

/// The length of the operator's name that `text` starts with, whose brackets must not be counted; else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.starts_with(keyword) || text.size() == keyword.size() || is_word_char(text[keyword.size()])) return 0;
  const std::string_view rest = text.substr(keyword.size());
  for (const std::string_view symbol : {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (rest.starts_with(symbol))
      return keyword.size() + symbol.size() + (rest.substr(symbol.size()).starts_with(" <") ? 1 : 0);
  }
  // A conversion, new or delete: the name runs to the parameters.
  if (rest.starts_with(' ')) return keyword.size() + std::min(rest.find_first_of("(<"), rest.size());
  return keyword.size();
}

/// Just after the bracket that closes the one at `open`.
std::size_t after_brackets(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    if (text[i] == 'o' && !is_word_char(text[i - 1])) i += operator_length(text.substr(i));
    if (i >= text.size()) break;
    const char c = text[i];
    if (c == '(' || c == '<' || c == '{' || c == '[') ++depth;
    const bool arrow = c == '>' && text[i - 1] == '-';
    if ((c == ')' || c == '>' || c == '}' || c == ']') && !arrow && --depth == 0) return i + 1;
  }
  return text.size();
}

std::string_view without_qualifiers(std::string_view text) {
  for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
    if (text.starts_with(qualifier)) text.remove_prefix(qualifier.size());
  }
  return text;
}

/// Whether `text` starts a compiler's suffix. In "com.acme.part.Index.get" such a word is a package.
bool starts_clone_suffix(std::string_view text) {
  const auto is_clone_word = [](std::string_view rest) {
    constexpr auto words = std::to_array<std::string_view>(
        {"cold", "isra", "constprop", "part", "llvm", "lto_priv", "localalias", "__uniq", "specialized"});
    return std::ranges::count(words, rest.substr(0, rest.find('.'))) > 0;
  };
  if (!is_clone_word(text)) return false;
  const std::size_t dot = text.find('.');
  const std::string_view next = dot == npos ? "" : text.substr(dot + 1);
  return next.empty() || is_digit(next.front()) || is_clone_word(next);
}

}  // namespace

std::string bare_name(std::string_view function) {
  std::string name;
  std::string_view rest = function;
  // An Objective-C method has no parts to drop.
  if (rest.starts_with("-[") || rest.starts_with("+[")) return std::string(rest);
  // On 64-bit PowerPC, a function's code is named with a dot in front.
  if (rest.size() > 1 && rest.front() == '.' && !contains(rest.substr(1), ".")) rest.remove_prefix(1);
  while (!rest.empty()) {
    std::size_t length = name.empty() || !is_word_char(name.back()) ? operator_length(rest) : 0;
    const char c = rest.front();
    // Go puts a method's type in brackets: "main.(*Server).handle".
    const bool is_scope = rest.starts_with("(anonymous") || name.ends_with('.');
    if (length > 0) {
      name += rest.substr(0, length);
    } else if (c == '`' && rest.find('\'') != npos) {
      // MSVC quotes the names that it makes up, which have spaces: `anonymous namespace'::f.
      length = rest.find('\'') + 1;
      name += rest.starts_with("`anonymous namespace'") ? "(anonymous namespace)" : rest.substr(0, length);
    } else if (c == '(' && !is_scope) {
      const std::string_view after = without_qualifiers(rest.substr(after_brackets(rest, 0)));
      // What follows the parameters is a lambda or a local class, or else this was a "decltype (...)" return type.
      if (!after.starts_with("::") && !name.ends_with("decltype") && !name.empty()) break;
      length = rest.size() - after.size();
    } else if (c == '(' || c == '<' || c == '{' || c == '[') {
      length = after_brackets(rest, 0);
      if (rest.starts_with("[clone")) break;
      if (!rest.starts_with("[abi:")) name += rest.substr(0, length);
    } else if (c == '@' && !name.empty() && !function.starts_with('?')) {
      break;
    } else if (c == ' ') {
      length = 1;
      const bool ends_name =
          rest.starts_with(" [clone") || (rest.starts_with(" (") && !rest.starts_with(" (anonymous"));
      if (ends_name && name != "decltype") break;
      if (!rest.starts_with(" <")) name.clear();
    } else {
      length = 1;
      if (!name.empty() || (c != '*' && c != '&')) name += c;
    }
    rest.remove_prefix(length);
  }
  return name.empty() ? std::string(function) : std::string(without_clone_suffix(name));
}

std::string bare_label(const Frame& frame) {
  return frame.function.empty() ? frame_label(frame) : bare_name(frame.function);
}

std::string site_label(const Frame& frame) {
  const std::string name = bare_label(frame);
  return frame.line == 0 ? name : fmt::format("{} ({}:{})", name, base_name(frame.file), frame.line);
}

std::string_view without_clone_suffix(std::string_view symbol) {
  for (std::size_t dot = symbol.find('.', 1); dot != npos; dot = symbol.find('.', dot + 1)) {
    if (starts_clone_suffix(symbol.substr(dot + 1))) return symbol.substr(0, dot);
  }
  return symbol;
}

std::string_view public_name(std::string_view function) {
  for (const std::string_view prefix : {"__cxxabiv1::", "__GI_", "__libc_", "___", "__new_"}) {
    if (function.starts_with(prefix)) function.remove_prefix(prefix.size());
  }
  if (function.starts_with("__pthread_")) function.remove_prefix(2);
  return function;
}

}  // namespace inquest
