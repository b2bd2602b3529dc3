#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

/// Markdown for a ticket. Whatever a dump, a label or a note says stays text.
class Markdown {
 public:
  /// One line of Markdown. Only the functions below make one from other text.
  struct Line {
    std::string source;

    Line operator+(const Line& more) const { return {source + more.source}; }
  };

  static Line text(std::string_view plain);
  /// What is in backticks becomes code.
  static Line prose(std::string_view sentence);
  static Line code(std::string_view plain);
  static Line strong(const Line& line) { return {"**" + line.source + "**"}; }

  void heading(int level, const Line& title);
  void paragraph(const Line& line);
  /// Items that follow one another make a list.
  void item(const Line& line, bool is_nested = false);
  void code_block(std::string_view lines);
  /// `alignment` has an 'r' for each column of numbers, and an 'l' for any other.
  void table(const std::vector<std::string>& header, std::string_view alignment,
             const std::vector<std::vector<Line>>& rows);

  const std::string& output() const { return output_; }

 private:
  void add_block(const std::string& source);

  std::string output_;
  bool is_in_list_ = false;
};

}  // namespace inquest
