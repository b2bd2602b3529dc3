#include <filesystem>

#include "app/study/annotated_study.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/study_flags.h"
#include "render/markdown/tickets.h"
#include "render/web/pages.h"
#include "store/store.h"

namespace inquest {
namespace {

class ReportCommand final : public Command {
 public:
  ReportCommand() {
    name = "report";
    summary = "Write the study as one self-contained HTML page, or as Markdown for a ticket";
    examples = {"inquest report -o report.html",
                "inquest report 5c1e --since 2026-03-01 --fleet fleet.csv --title 'Incident 4711' -o incident.html",
                "inquest report 5c1e --markdown"};
    options = {
        {"CLUSTER", &study_.cluster, "", "The start of one cluster's id (default: every cluster)"},
        {"-o,--output", &output_, "FILE",
         "Where to write it; - is standard output (default: report.html, or - for Markdown)"},
        {"--markdown", &markdown_, "", "Write Markdown, as an output name that ends in .md also does"},
        {"--limit", &limit_, "N",
         "How many clusters to list, the most urgent first (default: 1000, or 50 in Markdown)"},
        {"--title", &title_, "TEXT", "The page's heading"},
        {"--where", &study_.where, "SQL", "Report on the cases that meet this condition, as one cluster"},
        {"--variables", &variables_, "", "Give each typical case's variables, which can hold secrets (HTML only)"},
        {"--no-memory", &no_memory_, "", "Omit stack words, registers and measurements, which can hold secrets"},
    };
    flags_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    if (output_ == unnamed) output_ = markdown_ ? "-" : "report.html";
    markdown_ = markdown_ || output_.ends_with(".md");
    check_output(console);
    const Report report = read_report(console);
    const std::string content = markdown_ ? report_markdown(report) : report_html(report);
    if (output_ == "-") {
      console.print_text(content);
      return exit_done;
    }
    write_file(output_, content);
    const std::size_t clusters = report.page.total;
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        out.add("Wrote ").add(output_, Style::name).line(fmt::format(", on {}.", counted(clusters, "cluster")));
      } else {
        out.key("path").string(output_);
        out.key("clusters").integer(clusters);
        out.key("bytes").integer(content.size());
      }
    });
    return exit_done;
  }

 private:
  /// No file has this name.
  static constexpr std::string_view unnamed{"\0", 1};

  Report read_report(Console& console) {
    if (limit_ < 0) fail("--limit must be 1 or more");
    const std::size_t limit = limit_ > 0 ? limit_ : markdown_ ? max_clusters_in_a_ticket : max_clusters_in_a_report;
    study_.setting = flags_.setting(console.warnings);
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::read);
    AnnotatedStudy annotated = annotate_study(*store, study_);
    // The page and the console both show the fleet file's warnings, followed by the study's.
    console.warnings.insert(console.warnings.end(), annotated.warnings.begin(), annotated.warnings.end());
    annotated.warnings = console.warnings;
    Report report{title_, study_.setting.selection, study_.where, page_of(annotated, {.limit = limit})};
    report.typical_cases = typical_cases(*store, *report.page.listed.study,
                                         markdown_ ? max_cases_in_a_ticket : max_cases_in_a_report, !no_memory_);
    report.with_variables = variables_;
    if (report.page.total > limit) {
      console.warnings.push_back(fmt::format("the report lists the {} most urgent of {}; --limit lists more",
                                             with_commas(limit), counted(report.page.total, "cluster")));
    }
    return report;
  }

  void check_output(const Console& console) const {
    if (variables_ && (no_memory_ || markdown_)) fail("--variables cannot go with --no-memory or with Markdown");
    if (output_.empty()) fail("-o needs a file's name");
    if (output_ == "-" && console.json) fail("the report and --json cannot both go to standard output");
    std::error_code either_is_missing;
    for (const std::string& input : {console.store, flags_.fleet_file()}) {
      if (std::filesystem::equivalent(output_, input, either_is_missing))
        fail("{}: the report would overwrite its own input", output_);
    }
  }

  ExplainOptions study_;
  StudyFlags flags_;
  std::string output_{unnamed};
  std::string title_ = "Crash report";
  int limit_ = 0;
  bool markdown_ = false;
  bool variables_ = false;
  bool no_memory_ = false;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace inquest
