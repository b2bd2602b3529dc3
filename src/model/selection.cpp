#include "model/selection.h"

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

void Selection::add_label(std::string_view pair) {
  const std::size_t equals = pair.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : pair.substr(equals + 1);
  std::string key = to_valid_utf8(trim(pair.substr(0, equals)));
  if (key.empty() || value.empty()) fail("write it as KEY=VALUE");
  if (to_lower(key) == "time") fail("select by time with `since` and `until`");
  if (to_lower(key) == "host") key = "host";
  if (!trim(value).empty()) labels.emplace_back(key, to_valid_utf8(trim(value)));
  // Older stores can hold values that were not trimmed.
  if (trim(value) != value) labels.emplace_back(key, to_valid_utf8(value));
}

}  // namespace inquest
