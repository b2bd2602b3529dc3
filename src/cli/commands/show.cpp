#include "app/cases/show.h"

#include "binary/search/debuginfod.h"
#include "cli/command.h"
#include "render/json/case_json.h"
#include "render/markdown/tickets.h"
#include "render/text/case_text.h"

namespace inquest {
namespace {

class Show final : public Command {
 public:
  Show() {
    name = "show";
    summary = "Diagnose one core dump or the crash in a log, or show a stored case";
    examples = {"inquest show core.4711", "inquest show core.4711 --exe ./server --variables",
                "inquest show 3f9a1c --all"};
    options = {{"DUMP", &request_.dump_or_id, "",
                "A core dump, a log, - for standard input, or the start of a case's id", true},
               {"--crash", &request_.crash_number, "N",
                "Which of a log's crashes to show, counted from 1 (default: the last)"},
               {"--variables", &sections_.variables, "", "Show the arguments and locals of the crashing stack"},
               {"--stack", &sections_.stack, "", "Draw the stack around the damage, word by word"},
               {"--registers", &sections_.registers, "", "Show the registers at the fault"},
               {"--threads", &sections_.threads, "", "Show every thread"},
               {"--modules", &sections_.modules, "", "Show the modules and their build ids"},
               {"--all", &sections_.full, "", "The stack, registers, threads and modules, and every frame in full"},
               {"--markdown", &markdown_, "", "Write Markdown, for a ticket"},
               {"--source", &request_.source_folders, "DIR",
                "A copy of the source, if it is not where it was compiled (repeatable)"}};
    add_environment_option(request_.analysis);
    add_analysis_options(request_.analysis);
  }

  ExitStatus run(Console& console) override {
    if (markdown_ && console.json) fail("give --markdown or --json, not both");
    if (sections_.full) sections_.threads = sections_.registers = sections_.modules = sections_.stack = true;
    request_.store = console.store;
    request_.wants_source = !console.json;
    request_.analysis.read_variables = sections_.variables;
    const ShownCase result = show_case(request_, console.warnings);
    add_debuginfod_warnings(console.warnings);
    if (markdown_) {
      console.print_text(case_markdown(result.shown, result.source, sections_));
      return exit_done;
    }
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        write_case(out, result.shown, result.source, sections_);
      } else {
        write_case(out, result.shown, sections_.variables);
      }
    });
    return exit_done;
  }

 private:
  ShowRequest request_;
  CaseSections sections_;
  bool markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> show_command() {
  return std::make_unique<Show>();
}

}  // namespace inquest
