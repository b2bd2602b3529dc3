#include <filesystem>

#include "app/study/annotated_study.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/study_flags.h"
#include "render/shared/conclusions.h"
#include "render/web/pages.h"
#include "store/store.h"

namespace inquest {
namespace {

class ReportCommand final : public Command {
 public:
  ReportCommand() {
    name = "report";
    summary = "Write the study as one self-contained HTML page";
    examples = {"inquest report -o report.html",
                "inquest report 5c1e --since 2026-03-01 --fleet fleet.csv --title 'Incident 4711' -o incident.html"};
    options = {
        {"CLUSTER", &study_.cluster, "", "The start of one cluster's id (default: every cluster)"},
        {"-o,--output", &output_, "FILE", "Where to write it; - is standard output (default: report.html)"},
        {"--title", &title_, "TEXT", "The page's heading"},
        {"--where", &study_.where, "SQL", "Report on the cases that meet this condition, as one cluster"},
        {"--no-memory", &no_memory_, "", "Omit stack words, registers and measurements, which can hold secrets"},
    };
    flags_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    check_output(console);
    study_.setting = flags_.setting(console.warnings);
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::read);
    Report report{.title = title_,
                  .selection = study_.setting.selection,
                  .where = study_.where,
                  .annotated = annotate_study(*store, study_)};
    add_typical_cases(*store, report, !no_memory_);
    // The page and the console both show the fleet file's warnings, followed by the study's.
    console.warnings.insert(console.warnings.end(), report.annotated.warnings.begin(), report.annotated.warnings.end());
    report.annotated.warnings = console.warnings;
    const std::string html = report_html(report);
    if (output_ == "-") {
      console.print_text(html);
      return exit_done;
    }
    write_file(output_, html);
    const std::size_t clusters = outermost_clusters(report.annotated.study).size();
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        out.add("Wrote ").add(output_, Style::name).line(fmt::format(", on {}.", counted(clusters, "cluster")));
      } else {
        out.key("path").string(output_);
        out.key("clusters").integer(clusters);
        out.key("bytes").integer(html.size());
      }
    });
    return exit_done;
  }

 private:
  void check_output(const Console& console) const {
    if (output_.empty()) fail("-o needs a file's name");
    if (output_ == "-" && console.json) fail("the page and --json cannot both go to standard output");
    std::error_code either_is_missing;
    for (const std::string& input : {console.store, flags_.fleet_file()}) {
      if (std::filesystem::equivalent(output_, input, either_is_missing))
        fail("{}: the report would overwrite its own input", output_);
    }
  }

  ExplainOptions study_;
  StudyFlags flags_;
  std::string output_ = "report.html";
  std::string title_ = "Crash report";
  bool no_memory_ = false;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace inquest
