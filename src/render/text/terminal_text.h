#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inquest {

struct Terminal {
  bool colour = false;
  /// 0 where lines should not be wrapped.
  std::size_t width = 0;
};

enum class Style : std::uint8_t { plain, strong, faint, alarm, name };

/// Text for a terminal. Everything passes through `printable`, so no input can send it control codes.
class TerminalText {
 public:
  explicit TerminalText(Terminal terminal) : terminal_(terminal) {}

  TerminalText& add(std::string_view text, Style style = Style::plain);
  TerminalText& line(std::string_view text = {}, Style style = Style::plain);
  /// Prints `lead` and then `text`, which is wrapped to the terminal's width with a hanging indent.
  TerminalText& paragraph(std::string_view lead, std::string_view text, Style style = Style::plain);
  /// A blank line, then a title.
  TerminalText& heading(std::string_view title);

  using Row = std::vector<std::string>;
  /// Columns are aligned by the letters of `alignment`: 'r' for right, else left. `header` may be empty.
  TerminalText& table(const Row& header, const std::vector<Row>& rows, std::string_view alignment = {},
                      std::string_view indent = {});

  const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::string text_;
};

}  // namespace inquest
