#include "app/cases/ingest.h"

#include "cli/command.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"

namespace inquest {
namespace {

class Ingest final : public Command {
 public:
  Ingest() {
    name = "ingest";
    summary = "Turn core dumps, and the crashes in logs, into stored cases";
    examples = {"inquest ingest cores/ --path-pattern '{region}/{host}/*'",
                "inquest ingest cores/ --labels dumps.csv --label build=2.4",
                "journalctl --since -30d | inquest ingest --logs -"};
    options = {
        {"PATH", &request_.paths, "", "Dumps, apport reports, tars, http(s) URLs, or folders to search"},
        {"--urls", &request_.url_lists, "FILE", "A file with one URL on each line, or - for standard input"},
        {"--logs", &request_.read_logs, "", "Also make a case of each crash in text files"},
        {"--label", &request_.labels.flags, "KEY=VALUE", "A label for every dump (repeatable)"},
        {"--labels", &request_.labels.csv_path, "FILE.csv",
         "Labels by dump: a `file` column, and one column for each label"},
        {"--path-pattern", &request_.labels.path_pattern, "PATTERN", "Labels from the end of each path"},
        {"--no-memory", &no_memory_, "", "Store none of the process's memory, which can hold secrets"},
        {"--no-origins", &no_origins_, "", "Neither trace bad pointers nor read variables, which saves some time"}};
    add_environment_option(request_.analysis);
    add_analysis_options(request_.analysis);
  }

  ExitStatus run(Console& console) override {
    if (request_.paths.empty() && request_.url_lists.empty()) fail("PATH is required; see `inquest ingest --help`");
    request_.store = console.store;
    request_.jobs = console.jobs;
    request_.analysis.keep_memory = !no_memory_;
    request_.analysis.find_origin = request_.analysis.read_variables = !no_origins_;
    request_.progress = [&](std::size_t done, std::size_t total) { console.show_progress(done, total); };
    const IngestResult result = ingest(request_, console.warnings);
    const ExitStatus status = exit_status(result.added + result.duplicates, result.failed.size());
    console.print([&](auto& out) { write_result(out, result); },
                  status == exit_failed ? nothing_done(result.failed) : "");
    return status;
  }

 private:
  IngestOptions request_;
  bool no_memory_ = false;
  bool no_origins_ = false;
};

}  // namespace

std::unique_ptr<Command> ingest_command() {
  return std::make_unique<Ingest>();
}

}  // namespace inquest
