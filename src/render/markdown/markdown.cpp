#include "render/markdown/markdown.h"

#include "base/short_name.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

/// More backticks than the text has in a row.
std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

/// Trackers turn these into mentions and links even after a backslash, but never within code.
bool is_linked_by_trackers(std::string_view word) {
  return contains(word, "@") || contains(word, "://") || contains(word, "www.");
}

std::string escaped_word(std::string_view word) {
  std::string escaped;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const bool is_inside_word = i > 0 && i + 1 < word.size() && is_word_char(word[i - 1]) && word[i - 1] != '_' &&
                                is_word_char(word[i + 1]) && word[i + 1] != '_';
    if (contains("\\`*[]<>#&~$", word.substr(i, 1)) || (word[i] == '_' && !is_inside_word)) escaped += '\\';
    escaped += word[i];
  }
  return escaped;
}

/// A line that starts like a list's item or a rule would become one.
std::string as_block(const Markdown::Line& line) {
  std::string source(trim(line.source));
  const std::size_t first = std::min(source.find_first_not_of("0123456789"), source.size());
  const std::string_view rest = std::string_view(source).substr(first);
  const bool is_numbered = rest.starts_with(". ") || rest.starts_with(") ");
  if (first == 0 ? rest.starts_with('-') || rest.starts_with('+') : is_numbered) source.insert(first, "\\");
  return source;
}

}  // namespace

Markdown::Line Markdown::text(std::string_view plain) {
  const std::string safe = printable(plain);
  std::vector<std::string> words;
  for (const std::string_view word : split(safe, ' '))
    words.push_back(is_linked_by_trackers(word) ? code(word).source : escaped_word(word));
  return {join(words, " ")};
}

Markdown::Line Markdown::prose(std::string_view sentence) {
  const std::string shortened = with_short_names(sentence);
  const std::vector<std::string_view> parts = split(shortened, '`');
  if (parts.size() % 2 == 0) return text(shortened);
  Line line;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Line part = i % 2 == 1 ? code(parts[i]) : text(parts[i]);
    // Two spans that touch would make a longer fence.
    line.source += (line.source.ends_with('`') && part.source.starts_with('`') ? " " : "") + part.source;
  }
  return line;
}

Markdown::Line Markdown::code(std::string_view plain) {
  if (plain.empty()) return {};
  const std::string fence = fence_for(plain, 1);
  return {fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", printable(plain))};
}

void Markdown::add_block(const std::string& source) {
  output_ += (output_.empty() ? "" : "\n") + source + "\n";
  is_in_list_ = false;
}

void Markdown::heading(int level, const Line& title) {
  add_block(std::string(static_cast<std::size_t>(level), '#') + " " + title.source);
}

void Markdown::paragraph(const Line& line) {
  if (!line.source.empty()) add_block(as_block(line));
}

void Markdown::item(const Line& line, bool is_nested) {
  output_ +=
      fmt::format("{}{}- {}\n", is_in_list_ || output_.empty() ? "" : "\n", is_nested ? "  " : "", as_block(line));
  is_in_list_ = true;
}

void Markdown::code_block(std::string_view lines) {
  while (lines.ends_with('\n')) lines.remove_suffix(1);
  if (!lines.empty()) add_block(fmt::format("{0}text\n{1}\n{0}", fence_for(lines, 3), lines));
}

void Markdown::table(const std::vector<std::string>& header, std::string_view alignment,
                     const std::vector<std::vector<Line>>& rows) {
  std::string source = "| " + join(header, " | ") + " |\n|";
  for (const char side : alignment) source += side == 'r' ? "--:|" : "---|";
  for (const std::vector<Line>& row : rows) {
    source += "\n|";
    for (const Line& cell : row) {
      source += ' ';
      for (const char c : cell.source) source += c == '|' ? "\\|" : std::string(1, c);
      source += " |";
    }
  }
  add_block(source);
}

}  // namespace inquest
