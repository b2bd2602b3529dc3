#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limits>
#include "base/time.h"

namespace inquest {

/// A time in which a host had a label.
struct HostPeriod {
  /// As `from`, this also takes the cases that have no time.
  static constexpr Time always = -1;

  /// In lower case.
  std::string host;
  Time from = always;
  Time until = std::numeric_limits<Time>::max();
};

/// Which of a store's cases a command is about. A case must meet every part that is given.
struct Selection {
  /// From `since`, up to but not including `until`. Either leaves out the cases that have no time.
  std::optional<Time> since;
  std::optional<Time> until;
  /// Keys and values; `host` is a key too. If a key has several values, a case may have any of them.
  std::vector<std::pair<std::string, std::string>> labels;
  /// By key: where the fleet gives hosts a selected value, in order of host. Cases there that lack the label are
  /// selected too.
  std::map<std::string, std::vector<HostPeriod>> inherited;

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
