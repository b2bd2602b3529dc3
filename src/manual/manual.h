#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "cli/command.h"

namespace inquest {

// Man pages and shell completions are generated at build time from the commands' descriptions, so they match `--help`.

struct Manual {
  std::string version;
  std::vector<std::unique_ptr<Command>> commands;
  std::vector<Option> common_options;

  /// The command's flags and then the common ones, without its arguments.
  std::vector<Option> flags_of(const Command& command) const {
    std::vector<Option> flags = command.options;
    std::erase_if(flags, [](const Option& option) { return !option.name.starts_with('-'); });
    flags.insert(flags.end(), common_options.begin(), common_options.end());
    return flags;
  }
};

/// "-o" and "--output".
inline std::vector<std::string> flag_names(const Option& flag) {
  const std::vector<std::string_view> names = split(flag.name, ',');
  return {names.begin(), names.end()};
}

/// By file name.
std::map<std::string, std::string> man_pages(const Manual& manual);

std::string bash_completion(const Manual& manual);
std::string zsh_completion(const Manual& manual);
std::string fish_completion(const Manual& manual);

}  // namespace inquest
