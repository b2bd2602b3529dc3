#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"

namespace inquest {

/// Which of a store's cases a command is about. A case must meet every part that is given.
struct Selection {
  /// From `since`, up to but not including `until`. Either leaves out the cases that have no time.
  std::optional<Time> since;
  std::optional<Time> until;
  /// Keys and values; `host` is a key too. Of several values for one key, any will do.
  std::vector<std::pair<std::string, std::string>> labels;
};

}  // namespace inquest
