#include "model/selection.h"

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

void Selection::add_label(std::string_view pair) {
  const std::size_t equals = pair.find('=');
  if (equals == 0 || equals == std::string_view::npos || equals + 1 == pair.size()) fail("write it as KEY=VALUE");
  const std::string key = to_valid_utf8(pair.substr(0, equals));
  if (to_lower(key) == "time") fail("select by time with `since` and `until`");
  labels.emplace_back(to_lower(key) == "host" ? "host" : key, to_valid_utf8(pair.substr(equals + 1)));
}

}  // namespace inquest
