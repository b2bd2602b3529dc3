#pragma once

#include <map>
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
  /// Keys and values; `host` is a key too. If a key has several values, a case may have any of them.
  std::vector<std::pair<std::string, std::string>> labels;

  /// Takes "KEY=VALUE". The error does not name the flag, so the caller adds that.
  void add_label(std::string_view pair);

  bool is_everything() const { return !since && !until && labels.empty(); }

  std::map<std::string, std::vector<std::string>> values_by_key() const {
    std::map<std::string, std::vector<std::string>> values;
    for (const auto& [key, value] : labels) values[key].push_back(value);
    return values;
  }
};

}  // namespace inquest
