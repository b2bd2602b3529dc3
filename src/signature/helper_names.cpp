#include "signature/helper_names.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"

namespace inquest {
namespace {

/// The words of snake_case, CamelCase or prose, in lower case.
std::vector<std::string> words_of(std::string_view text) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_letter(text[i])) continue;
    if (i == 0 || !is_letter(text[i - 1]) || (is_lower(text[i - 1]) && !is_lower(text[i]))) words.emplace_back();
    words.back() += to_lower(text.substr(i, 1));
  }
  return words;
}

bool is_among(const std::string& word, std::string_view list) {
  return std::ranges::count(split_words(list), word) > 0;
}

constexpr std::string_view dying_words = "die fatal panic abort assert assertion bug unreachable";
constexpr std::string_view checking_words =
    "check verify require ensure expect must fail failed failure error err throw";
constexpr std::string_view filler_words =
    "impl internal msg message handler func log exit or and if not on with unless true false that printf fmt at in "
    "line file raw v";

}  // namespace

bool is_helper_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  const std::vector<std::string> words = words_of(name.substr(name.find_last_of(":.") + 1));
  const auto count = [&](std::string_view list) {
    return std::ranges::count_if(words, [&](const std::string& word) { return is_among(word, list); });
  };
  const auto others = std::ssize(words) - count(dying_words) - count(checking_words) - count(filler_words);
  return others == 0 && count(dying_words) + count(checking_words) > 0;
}

bool is_allocator_name(std::string_view name) {
  const std::string lower = to_lower(name.substr(0, name.find('<')));
  return lower.ends_with("alloc") || lower.ends_with("alloc0") || lower.ends_with("allocate");
}

bool says_what_failed(std::string_view text) {
  return std::ranges::count_if(words_of(text), [](const std::string& word) {
           return word.size() > 1 && !is_among(word, dying_words) && !is_among(word, checking_words) &&
                  !is_among(word, filler_words);
         }) >= 2;
}

}  // namespace inquest
