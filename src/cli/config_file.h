#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/command.h"

namespace inquest {

/// Reads options from a file of `name = value` lines. A flag overrides the file, or adds to the file's list.
class ConfigFile {
 public:
  /// Call this before the flags are parsed. It redirects number and text options, to learn which ones a flag sets.
  void govern(std::vector<Option>& options);
  /// Reads the file, unless the path is empty, and stores the final value of each option.
  void apply(const std::string& path);
  /// The options that were set on the command line. Valid after `apply`.
  const std::vector<std::string>& flags_given() const { return flags_given_; }

 private:
  struct Setting {
    Option option;
    /// The command line's value for a number or text option; empty if there is none.
    std::string flag_value;
    std::vector<std::string> file_values;
  };

  void read_line(std::string_view line);

  /// A deque, because options point into its elements.
  std::deque<Setting> settings_;
  std::vector<std::string> flags_given_;
};

}  // namespace inquest
