#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace inquest {

/// Lets a file of `name = value` lines stand in for flags. A flag beats the file, and adds to its lists.
class ConfigFile {
 public:
  /// Call it before the flags are parsed: it clears the options' targets, to learn which of them a flag sets.
  void govern(const std::vector<Option>& options);
  /// Reads the file, if the path is not empty, and puts back the defaults of what is still not set.
  void apply(const std::string& path);
  /// Those of the options that `apply` found set on the command line.
  const std::vector<std::string>& flags_given() const { return flags_given_; }

 private:
  struct Setting {
    Option option;
    int default_number = 0;
    std::string default_text;
    std::vector<std::string> values;
  };

  void read_line(std::string_view line);

  std::vector<Setting> settings_;
  std::vector<std::string> flags_given_;
};

}  // namespace inquest
