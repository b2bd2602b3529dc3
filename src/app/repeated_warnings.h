#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

#include "base/text.h"
#include "model/results.h"

namespace inquest {

/// Many inputs give the same warning, so each is reported once.
class RepeatedWarnings {
 public:
  void add(std::string_view warning, const std::string& path) {
    auto& [first_path, count] = seen_.try_emplace(std::string(warning), path, 0).first->second;
    first_path = std::min(first_path, path);
    ++count;
  }

  /// `hint` follows the count of those that are left out.
  void report(Warnings& warnings, std::string_view hint = {}) const {
    constexpr std::size_t max_listed = 50;
    std::size_t listed = 0;
    for (const auto& [warning, source] : seen_) {
      if (++listed > max_listed) break;
      const auto& [path, count] = source;
      warnings.push_back(
          fmt::format("{}{}: {}", path, count > 1 ? " and " + counted(count - 1, "other") : "", warning));
    }
    if (listed > max_listed)
      warnings.push_back("and " + counted(seen_.size() - max_listed, "more warning") + std::string(hint));
  }

 private:
  std::map<std::string, std::pair<std::string, std::size_t>> seen_;
};

}  // namespace inquest
