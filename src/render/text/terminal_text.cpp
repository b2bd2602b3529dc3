#include "render/text/terminal_text.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

std::size_t columns_of(std::string_view text) {
  const std::string shown = printable(text);
  return static_cast<std::size_t>(std::count_if(shown.begin(), shown.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

TerminalText& TerminalText::add(std::string_view text, Style style) {
  constexpr std::array<std::string_view, 5> codes = {"", "\033[1m", "\033[2m", "\033[1;31m", "\033[36m"};
  const bool styled = terminal_.colour && style != Style::plain && !text.empty();
  if (styled) text_ += codes.at(static_cast<std::size_t>(style));
  text_ += printable(text);
  if (styled) text_ += "\033[0m";
  return *this;
}

TerminalText& TerminalText::line(std::string_view text, Style style) {
  add(text, style);
  while (text_.ends_with(' ')) text_.pop_back();
  text_ += '\n';
  return *this;
}

TerminalText& TerminalText::paragraph(std::string_view lead, std::string_view text, Style style) {
  add(lead);
  while (terminal_.width > lead.size() + 20 && lead.size() + text.size() > terminal_.width) {
    const std::size_t space = text.rfind(' ', terminal_.width - lead.size());
    if (space == std::string_view::npos || space == 0) break;
    line(text.substr(0, space), style).add(std::string(lead.size(), ' '));
    text.remove_prefix(space + 1);
  }
  return line(text, style);
}

TerminalText& TerminalText::heading(std::string_view title) {
  if (!text_.empty()) line();
  return line(title, Style::strong);
}

TerminalText& TerminalText::table(const Row& header, const std::vector<Row>& rows, std::string_view alignment,
                                  std::string_view indent) {
  // One very long cell must not push every other row's columns off the screen.
  constexpr std::size_t max_column_width = 64;
  std::vector<std::size_t> widths;
  const auto measure = [&](const Row& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (const std::size_t width = columns_of(row[i]); width <= max_column_width)
        widths[i] = std::max(widths[i], width);
    }
  };
  const auto print = [&](const Row& row, Style style) {
    std::string text(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(saturating_sub(widths[i], columns_of(row[i])), ' ');
      text += i < alignment.size() && alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
      text += "  ";
    }
    line(std::string_view(text).substr(0, text.find_last_not_of(' ') + 1), style);
  };
  measure(header);
  for (const Row& row : rows) measure(row);
  if (!header.empty()) print(header, Style::faint);
  for (const Row& row : rows) print(row, Style::plain);
  return *this;
}

}  // namespace inquest
