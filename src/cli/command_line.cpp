#include "cli/command_line.h"

#include <sys/resource.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/command.h"

namespace inquest {
namespace {

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(option.name, *target, option.help);
        } else {
          return app.add_option(option.name, *target, option.help)->type_name(option.value_name);
        }
      },
      option.target);
  added->required(option.required);
  if (!option.implied.empty()) added->expected(0, 1)->default_str(option.implied);
  // A repeatable flag takes one value at a time, so that arguments may follow it.
  if (option.name.starts_with('-')) added->allow_extra_args(false);
}

void add_common_options(CLI::App& app, Console& console) {
  for (const Option& option : common_options(console)) add_option(app, option);
}

/// The files of every build in a set of dumps stay open.
void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int parse_and_run(Console& console, int argc, const char* const* argv) {
  const std::vector<std::unique_ptr<Command>> commands = all_commands();
  CLI::App app(program_summary, "inquest");
  app.set_version_flag("--version", "inquest " INQUEST_VERSION);
  app.require_subcommand(0, 1);
  add_common_options(app, console);
  std::vector<std::string> first_examples;
  for (const auto& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command->name, command->summary);
    first_examples.push_back(command->examples.front());
    // Describing every command's flags to CLI11 would be a large part of the start-up time.
    if (std::find(argv, argv + argc, command->name) == argv + argc) continue;
    for (const Option& option : command->options) add_option(subcommand, option);
    add_common_options(subcommand, console);
    subcommand.footer("Examples:\n  " + join(command->examples, "\n  "));
  }
  app.footer("Examples:\n  " + join(first_examples, "\n  "));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    console.json = std::any_of(argv, argv + argc, [](std::string_view argument) { return argument == "--json"; });
    const auto chosen = app.get_subcommands();
    fail("{}; see `inquest {}--help`", error.what(), chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (console.jobs < 1) fail("--jobs must be 1 or more");
  if (console.store.empty()) fail("--db needs a file's name");
  for (const auto& command : commands) {
    if (!app.got_subcommand(command->name)) continue;
    command->unpack_sysroot();
    return command->run(console);
  }
  if (!console.json) std::cerr << app.help();
  fail("a command is needed");
}

}  // namespace

std::vector<Option> common_options(Console& console) {
  return {{"--json", &console.json, "", "Print one JSON object"},
          {"--db", &console.store, "FILE|URL", "The store of cases (default: $INQUEST_DB, else inquest.db)"},
          {"--jobs", &console.jobs, "N", "Work on at most N inputs at once (default: one for each CPU)"}};
}

int run_command_line(int argc, const char* const* argv) {
  raise_open_file_limit();
  Console console;
  std::string problem;
  try {
    return parse_and_run(console, argc, argv);
  } catch (const std::bad_alloc&) {
    problem = "out of memory";
  } catch (const std::exception& error) {
    problem = error.what();
  }
  try {
    console.print_error(problem);
  } catch (const Error&) {
    // The problem has already gone to standard error; only its JSON copy could not be written.
    return exit_failed;
  }
  return exit_failed;
}

}  // namespace inquest
