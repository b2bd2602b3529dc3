#include "app/cases/show.h"

#include "binary/search/debuginfod.h"
#include "cli/command.h"
#include "render/json/case_json.h"
#include "render/text/case_text.h"

namespace inquest {
namespace {

class Show final : public Command {
 public:
  Show() {
    name = "show";
    summary = "Diagnose one core dump, or show a stored case";
    examples = {"inquest show core.4711", "inquest show core.4711 --exe ./server --stack", "inquest show 3f9a1c --all"};
    options = {{"DUMP", &dump_, "", "A core dump, - for standard input, or the start of a case's id", true},
               {"--stack", &sections_.stack, "", "Draw the stack around the damage, word by word"},
               {"--registers", &sections_.registers, "", "Show the registers at the fault"},
               {"--threads", &sections_.threads, "", "Show every thread"},
               {"--modules", &sections_.modules, "", "Show the modules and their build ids"},
               {"--all", &sections_.full, "", "All four, and every frame in full"}};
    add_environment_option(analysis_);
    add_analysis_options(analysis_);
  }

  ExitStatus run(Console& console) override {
    if (sections_.full) sections_ = {true, true, true, true, true};
    const Case shown = find_case(dump_, console.store, analysis_);
    console.warnings.insert(console.warnings.end(), shown.derived.warnings.begin(), shown.derived.warnings.end());
    add_debuginfod_warnings(console.warnings);
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        write_case(out, shown, sections_);
      } else {
        write_case(out, shown);
      }
    });
    return exit_done;
  }

 private:
  std::string dump_;
  CaseSections sections_;
  AnalysisOptions analysis_;
};

}  // namespace

std::unique_ptr<Command> show_command() {
  return std::make_unique<Show>();
}

}  // namespace inquest
