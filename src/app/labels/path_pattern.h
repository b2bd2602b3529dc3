#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/case.h"

namespace inquest {

/// A pattern such as "{region}/{host}/*" for the end of a path. {name} and * stay within one path component, and
/// ** may span several.
class PathPattern {
 public:
  explicit PathPattern(std::string_view pattern);

  std::optional<Labels> match(std::string_view path) const;

 private:
  struct Token {
    enum class Kind : std::uint8_t { literal, label, star, any_depth } kind;
    std::string text;
  };

  bool match_from(std::size_t token, std::string_view path, std::size_t at, std::vector<bool>& failed,
                  Labels& labels) const;

  std::vector<Token> tokens_;
};

}  // namespace inquest
