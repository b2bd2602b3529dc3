#include <algorithm>

#include "manual/manual.h"

namespace inquest {
namespace {

/// Single-quotes the text in a form that bash, zsh and fish all accept.
std::string in_quotes(std::string_view text) {
  std::string safe;
  for (const char c : text) safe += c == '\'' ? "'\\''" : std::string(1, c);
  return "'" + safe + "'";
}

/// Brackets and backslashes are special in a zsh option description.
std::string without_brackets(std::string text) {
  std::erase_if(text, [](char c) { return c == '\\' || c == '[' || c == ']' || c == '`'; });
  return text;
}

bool takes_value(const Option& flag) {
  return !std::holds_alternative<bool*>(flag.target) && flag.implied.empty();
}

/// "a b" for a value named "a|b"; empty for a placeholder name such as FILE.
std::string choices_of(const Option& option) {
  std::string choices = option.value_name;
  std::ranges::replace(choices, '|', ' ');
  return choices == to_lower(choices) ? choices : "";
}

/// The words that must come first after the command's name, if any.
std::string actions_of(const Command& command) {
  return command.options.empty() || command.options[0].name.starts_with('-') ? "" : choices_of(command.options[0]);
}

}  // namespace

std::string bash_completion(const Manual& manual) {
  std::string names;
  std::string values;
  std::string flags;
  for (const auto& command : manual.commands) {
    names += command->name + " ";
    if (!actions_of(*command).empty())
      values += fmt::format("    '{0} {0}') words='{1}' ;;\n", command->name, actions_of(*command));
    flags += fmt::format("    {}) words='", command->name);
    for (const Option& flag : manual.flags_of(*command)) {
      flags += join(flag_names(flag), " ") + " ";
      if (!choices_of(flag).empty())
        values += fmt::format("    '{} {}') words='{}' ;;\n", command->name, flag_names(flag).back(), choices_of(flag));
    }
    flags += "--help' ;;\n";
  }
  return fmt::format(R"(_inquest() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} names=' {}' command= words= word
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ -z $command && $names == *" $word "* ]] && command=$word
  done
  if [[ -z $command ]]; then
    [[ ${{COMP_WORDS[COMP_CWORD-1]}} == --db ]] || words="$names --help --version"
  elif [[ $current == -* ]]; then
    case $command in
{}    esac
  else
    case "$command ${{COMP_WORDS[COMP_CWORD-1]}}" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _inquest inquest
)",
                     names, flags, values);
}

std::string zsh_completion(const Manual& manual) {
  std::string names;
  std::string cases;
  for (const auto& command : manual.commands) {
    names += fmt::format("    {}\n", in_quotes(command->name + ":" + command->summary));
    cases += fmt::format("  {}) _arguments \\\n", command->name);
    for (const Option& flag : manual.flags_of(*command)) {
      const std::string value = choices_of(flag).empty() ? ":value:_files" : ":value:(" + choices_of(flag) + ")";
      for (const std::string& name : flag_names(flag)) {
        cases += fmt::format("    {} \\\n", in_quotes(fmt::format("*{}[{}]{}", name, without_brackets(flag.help),
                                                                  takes_value(flag) ? value : "")));
      }
    }
    if (!actions_of(*command).empty()) cases += fmt::format("    '1:action:({})' \\\n", actions_of(*command));
    cases += "    '*:file:_files' ;;\n";
  }
  return fmt::format(R"(#compdef inquest
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion(const Manual& manual) {
  std::string text;
  for (const auto& command : manual.commands) {
    text += fmt::format("complete -c inquest -f -n __fish_use_subcommand -a {} -d {}\n", command->name,
                        in_quotes(command->summary));
    const std::string in_command = "complete -c inquest -n '__fish_seen_subcommand_from " + command->name;
    if (const std::string actions = actions_of(*command); !actions.empty())
      text += fmt::format("{0}; and not __fish_seen_subcommand_from {1}' -f -a '{1}'\n", in_command, actions);
    for (const Option& flag : manual.flags_of(*command)) {
      text += in_command + "'";
      for (const std::string& name : flag_names(flag))
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (takes_value(flag)) text += choices_of(flag).empty() ? " -r" : " -x -a " + in_quotes(choices_of(flag));
      text += fmt::format(" -d {}\n", in_quotes(flag.help));
    }
  }
  return text;
}

}  // namespace inquest
