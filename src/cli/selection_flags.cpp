#include "cli/selection_flags.h"

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

void SelectionFlags::add_to(std::vector<Option>& options) {
  options.push_back({"--since", &since_, "TIME", "Only cases from this time on, such as 2026-03-01"});
  options.push_back({"--until", &until_, "TIME", "Only cases before this time"});
  options.push_back({"--label", &labels_, "KEY=VALUE",
                     "Only cases with this label (repeatable; of several values for one key, any will do)"});
}

Selection SelectionFlags::selection() const {
  Selection selection;
  if (!since_.empty()) selection.since = naming_file("--since", [&] { return parse_time(since_); });
  if (!until_.empty()) selection.until = naming_file("--until", [&] { return parse_time(until_); });
  if (selection.since && selection.until && selection.since >= selection.until)
    fail("--since must be earlier than --until, which is the first moment that is left out");
  for (const std::string& flag : labels_) {
    const std::size_t equals = flag.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == flag.size())
      fail("--label '{}': write it as KEY=VALUE", flag);
    const std::string key = to_valid_utf8(flag.substr(0, equals));
    if (to_lower(key) == "time") fail("--label '{}': select by time with --since and --until", flag);
    selection.labels.emplace_back(to_lower(key) == "host" ? "host" : key, to_valid_utf8(flag.substr(equals + 1)));
  }
  return selection;
}

}  // namespace inquest
