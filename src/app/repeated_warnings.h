#pragma once

#include <map>
#include <string>

#include "base/text.h"
#include "model/results.h"

namespace inquest {

/// Gives each warning once, however many inputs it is about.
class RepeatedWarnings {
 public:
  void add(const std::string& source, const std::string& warning) {
    ++sources_.try_emplace(warning, source, 0).first->second.second;
  }

  void append_to(Warnings& warnings) const {
    for (const auto& [warning, first] : sources_) {
      const auto& [source, count] = first;
      warnings.push_back(source + (count > 1 ? " and " + counted(count - 1, "other") : "") + ": " + warning);
    }
  }

 private:
  /// The first source of each warning, and the number of them.
  std::map<std::string, std::pair<std::string, std::size_t>> sources_;
};

}  // namespace inquest
