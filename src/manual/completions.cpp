#include "base/text.h"
#include "manual/manual.h"

namespace inquest {
namespace {

/// For use between single quotes in any of the shells, and between zsh's brackets.
std::string plain(std::string text) {
  std::erase_if(text, [](char c) { return contains("'\\[]`", std::string_view(&c, 1)); });
  return text;
}

bool takes_value(const Option& flag) {
  return !std::holds_alternative<bool*>(flag.target) && flag.implied.empty();
}

}  // namespace

std::string bash_completion(const Manual& manual) {
  std::string names;
  std::string cases;
  for (const auto& command : manual.commands) {
    names += command->name + " ";
    cases += fmt::format("    {}) words='", command->name);
    for (const Option& flag : manual.flags_of(*command)) cases += join(flag_names(flag), " ") + " ";
    cases += "--help' ;;\n";
  }
  return fmt::format(R"(_inquest() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _inquest inquest
)",
                     names, cases);
}

std::string zsh_completion(const Manual& manual) {
  std::string names;
  std::string cases;
  for (const auto& command : manual.commands) {
    names += fmt::format("    '{}:{}'\n", command->name, plain(command->summary));
    cases += fmt::format("  {}) _arguments \\\n", command->name);
    for (const Option& flag : manual.flags_of(*command)) {
      for (const std::string& name : flag_names(flag))
        cases += fmt::format("    '*{}[{}]{}' \\\n", name, plain(flag.help), takes_value(flag) ? ":value:_files" : "");
    }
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
    text += fmt::format("complete -c inquest -f -n __fish_use_subcommand -a {} -d '{}'\n", command->name,
                        plain(command->summary));
    for (const Option& flag : manual.flags_of(*command)) {
      text += fmt::format("complete -c inquest -n '__fish_seen_subcommand_from {}'", command->name);
      for (const std::string& name : flag_names(flag))
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      text += fmt::format("{} -d '{}'\n", takes_value(flag) ? " -r" : "", plain(flag.help));
    }
  }
  return text;
}

}  // namespace inquest
