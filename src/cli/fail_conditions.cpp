#include "cli/fail_conditions.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace inquest {

std::set<std::string_view> chosen_conditions(const std::vector<std::string>& flags,
                                             const std::vector<std::string>& known) {
  std::set<std::string_view> conditions;
  for (const std::string& flag : flags) {
    for (const std::string_view condition : split(flag, ',')) {
      if (std::ranges::count(known, trim(condition)) == 0)
        fail("--fail-on takes '{}', not '{}'", join(known, "' or '"), flag);
      conditions.insert(trim(condition));
    }
  }
  return conditions;
}

}  // namespace inquest
