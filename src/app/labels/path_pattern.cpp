#include "app/labels/path_pattern.h"

#include "base/scanner.h"

namespace inquest {

PathPattern::PathPattern(std::string_view pattern) {
  bool has_label = false;
  Scanner text(pattern);
  for (text.skip("./"); !text.done();) {
    if (text.skip("**")) {
      tokens_.push_back({Token::Kind::any_depth, {}});
    } else if (text.skip("*")) {
      tokens_.push_back({Token::Kind::star, {}});
    } else if (text.skip("{")) {
      const std::string_view name = text.take_while([](char c) { return c != '}' && c != '{' && c != '/'; });
      if (name.empty() || !text.skip("}")) fail("--path-pattern '{}': each {{ needs a label's name and a }}", pattern);
      tokens_.push_back({Token::Kind::label, std::string(name)});
      has_label = true;
    } else {
      tokens_.push_back(
          {Token::Kind::literal, std::string(text.take_while([](char c) { return c != '{' && c != '*'; }))});
    }
  }
  if (!has_label) fail("--path-pattern '{}' names no label; write it like '{{region}}/{{host}}/*'", pattern);
}

bool PathPattern::match_from(std::size_t token, std::string_view path, std::size_t at, std::vector<bool>& failed,
                             Labels& labels) const {
  if (token == tokens_.size()) return at == path.size();
  // Memoizing failed states keeps the search polynomial.
  const std::size_t state = token * (path.size() + 1) + at;
  if (failed[state]) return false;
  failed[state] = true;
  const auto& [kind, text] = tokens_[token];
  if (kind == Token::Kind::literal)
    return path.substr(at).starts_with(text) && match_from(token + 1, path, at + text.size(), failed, labels);
  const std::size_t limit = kind == Token::Kind::any_depth ? path.size() : std::min(path.find('/', at), path.size());
  for (std::size_t end = at + (kind == Token::Kind::label ? 1 : 0); end <= limit; ++end) {
    if (!match_from(token + 1, path, end, failed, labels)) continue;
    if (kind == Token::Kind::label) labels[text] = path.substr(at, end - at);
    return true;
  }
  return false;
}

std::optional<Labels> PathPattern::match(std::string_view path) const {
  std::vector<bool> failed(tokens_.size() * (path.size() + 1));
  for (std::size_t start = path.size(); start-- > 0;) {
    Labels labels;
    if ((start == 0 || path[start - 1] == '/') && match_from(0, path, start, failed, labels)) return labels;
  }
  return std::nullopt;
}

}  // namespace inquest
