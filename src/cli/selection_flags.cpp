#include "cli/selection_flags.h"

#include "base/text.h"

namespace inquest {

void SelectionFlags::add_to(std::vector<Option>& options) {
  options.push_back({"--since", &since_, "TIME", "Only cases from this time on, such as 2026-03-01"});
  options.push_back({"--until", &until_, "TIME", "Only cases before this time"});
  options.push_back({"--label", &labels_, "KEY=VALUE",
                     "Only cases with this label (repeatable; a case must match one value of each key)"});
}

Selection SelectionFlags::selection() const {
  Selection selection;
  if (!since_.empty()) selection.since = with_context("--since", [&] { return parse_time(since_); });
  if (!until_.empty()) selection.until = with_context("--until", [&] { return parse_time(until_); });
  if (selection.since && selection.until && selection.since >= selection.until)
    fail("--since must be earlier than --until; cases at the --until time are excluded");
  for (const std::string& flag : labels_)
    with_context(fmt::format("--label '{}'", flag), [&] { selection.add_label(flag); });
  return selection;
}

}  // namespace inquest
