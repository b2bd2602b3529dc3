#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logs/line_prefix.h"

namespace inquest {

/// Prefixes that no list has. Whatever stands before a frame or a header is one, if another line starts the same way.
/// Numbers, and the names of days and months, may differ from line to line.
class LearnedPrefixes {
 public:
  using LineHandler = std::function<void(std::string_view line)>;

  std::optional<LinePrefix> take(std::string_view text) const;
  /// For what stands before a crash's headline, which needs no second line.
  void learn(std::string_view prefix);

  /// Holds `line` if `text`, which is its end, has a frame or a header after some prefix.
  bool suspect(std::string_view line, std::string_view text);
  bool has_suspects() const { return !suspects_.empty(); }
  /// If `text` starts with a suspected prefix, learns that prefix and returns the line that was held.
  std::optional<std::string> confirm(std::string_view text);
  /// Gives up the lines that have been held for too long, or all of them. Call it once for each line.
  void expire(const LineHandler& give_up, bool all = false);

 private:
  struct Shape {
    /// The prefix without its spaces, and with a placeholder for each part that may differ.
    std::string pattern;
    /// The spaces after it that are not the line's own indentation.
    std::size_t margin = 0;

    explicit Shape(std::string_view prefix);
    std::optional<LinePrefix> take(std::string_view text) const;
  };
  struct Suspect {
    Shape shape;
    std::string line;
    int age = 0;
  };

  void add(Shape shape);

  /// The newest is first.
  std::deque<Shape> shapes_;
  std::vector<Suspect> suspects_;
};

}  // namespace inquest
