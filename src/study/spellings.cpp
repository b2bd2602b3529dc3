#include "study/spellings.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace inquest {
namespace {

/// A file is in one form throughout, so its first few values will show it.
constexpr std::size_t max_tried = 100;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
}

/// Of UTF-8. It is empty at the end.
std::string_view first_character(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
  return text.substr(0, size);
}

/// Whether it joins the character before it: an accent, a vowel or final of Hangul, or a voicing mark of kana.
bool is_mark(std::string_view character) {
  using Span = std::pair<std::string_view, std::string_view>;
  constexpr std::array spans = {Span{"\u0300", "\u036f"}, Span{"\u1160", "\u11ff"}, Span{"\u3099", "\u309a"}};
  return std::ranges::any_of(spans,
                             [&](const Span& span) { return character >= span.first && character <= span.second; });
}

/// Takes one character with its marks off the front.
std::string_view take_letter(std::string_view& text) {
  const std::string_view whole = text;
  do {
    text.remove_prefix(first_character(text).size());
  } while (is_mark(first_character(text)));
  return whole.substr(0, whole.size() - text.size());
}

bool has_marks(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(first_character(text).size())) {
    if (is_mark(first_character(text))) return true;
  }
  return false;
}

/// Without Unicode's tables, any character beyond ASCII may be what a letter and its marks make.
bool may_compose_to(std::string_view separate, std::string_view joined) {
  while (!separate.empty() && !joined.empty()) {
    const std::string_view ours = take_letter(separate);
    const std::string_view theirs = take_letter(joined);
    if (has_marks(ours) ? is_ascii(theirs) : ours != theirs) return false;
  }
  return separate.empty() && joined.empty();
}

struct Forms {
  std::set<std::string_view> separate;
  std::set<std::string_view> joined;
};

}  // namespace

void warn_of_split_spellings(const Population& population, const std::optional<Fleet>& fleet, Warnings& warnings) {
  std::map<std::string_view, Forms> by_key;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (is_ascii(value)) return;
    Forms& forms = by_key[key];
    if (!has_marks(value)) {
      forms.joined.insert(value);
    } else if (forms.separate.size() < max_tried) {
      forms.separate.insert(value);
    }
  };
  for (const std::string& host : population.hosts) add("host", host);
  for (const Feature& feature : population.features) {
    if (feature.kind == Feature::Kind::label) add(feature.name, feature.value);
  }
  if (fleet) {
    for (const FleetEntry& entry : *fleet) {
      add("host", entry.host);
      for (const auto& [key, value] : entry.labels) add(key, value);
    }
  }
  for (const auto& [key, forms] : by_key) {
    const auto split = std::ranges::find_first_of(forms.separate, forms.joined, may_compose_to);
    if (split == forms.separate.end()) continue;
    warnings.push_back(fmt::format(
        "{} '{}' seems to be written in two Unicode forms, which count as different; give the cases and the "
        "fleet in one form, such as NFC",
        key, *split));
  }
}

}  // namespace inquest
