#include "logs/symbol_name.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"

namespace inquest {
namespace {

/// What demanglers put in front of the names that a compiler generates.
constexpr auto generated_prefixes = std::to_array<std::string_view>(
    {"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ", "TLS init function for ",
     "TLS wrapper function for ", "transaction clone for ", "global constructors keyed to ",
     "global destructors keyed to ", "invocation function for block in ", "construction vtable for ", "vtable for ",
     "VTT for ", "typeinfo for ", "typeinfo name for ", "guard variable for "});

/// The parts of return types and qualifiers that stand as separate words.
constexpr auto keywords = std::to_array<std::string_view>(
    {"", "auto", "bool", "char", "const", "decltype", "double", "float", "int", "long", "noexcept", "restrict", "short",
     "signed", "unsigned", "void", "volatile", "__int128", "_Complex"});

/// Splits at the spaces that are outside all brackets.
std::vector<std::string_view> top_level_words(std::string_view text) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  int brackets = 0;
  int angles = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(' || c == '[' || c == '{') ++brackets;
    if ((c == ')' || c == ']' || c == '}') && brackets > 0) --brackets;
    // Inside other brackets, "<" and ">" may be comparisons.
    if (brackets > 0) continue;
    if (c == '<') ++angles;
    if (c == '>' && angles > 0 && text[i - 1] != '-') --angles;
    if (c == ' ' && angles == 0) {
      words.push_back(text.substr(start, i - start));
      start = i + 1;
    }
  }
  words.push_back(text.substr(start));
  return words;
}

bool is_keyword(std::string_view word) {
  // A symbol version can follow a qualifier: "const@@GLIBCXX_3.4".
  word = word.substr(0, word.find('@'));
  return std::ranges::find(keywords, word.substr(0, word.find_last_not_of("*&") + 1)) != keywords.end();
}

/// A word with no scope, parameters or template arguments.
bool is_bare(std::string_view word) {
  return word.find_first_of("(<[{") == std::string_view::npos && !contains(word, "::");
}

bool is_path_or_offset(std::string_view word) {
  return !contains(word, "operator") && !contains(word, "<") && (contains(word, "/") || contains(word, "+0x"));
}

}  // namespace

bool could_be_symbol_name(std::string_view text) {
  text = trim(text);
  for (const std::string_view prefix : generated_prefixes) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  if (!contains(text, " ")) return true;
  std::vector<std::string_view> words = top_level_words(text);
  std::erase_if(words, is_keyword);
  if (words.size() < 2) return true;
  if (is_path_or_offset(words.back())) return false;
  // "operator new" and "operator Handle" have bare words, and "operator>" unbalances the brackets.
  if (contains(text, "operator")) return true;
  // Only a return type can be a bare word, and it comes first.
  return std::none_of(words.begin() + 1, words.end(), is_bare);
}

}  // namespace inquest
