#include "app/transfer/import.h"

#include "app/cases/case_choice.h"
#include "base/text.h"
#include "cli/command.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"

namespace inquest {
namespace {

void write_other_records(TerminalText& page, std::size_t count) {
  if (count > 0) page.line(fmt::format("Also {} (such as host reports and notes).", counted(count, "other record")));
}

void write_other_records(JsonWriter& json, std::size_t count) {
  json.key("other_records").integer(count);
}

class Import final : public Command {
 public:
  Import() {
    name = "import";
    summary = "Store cases from JSON Lines: an export, or crashes from another system";
    examples = {"inquest import crashes.jsonl", "inquest export --db old.db | inquest import - --db new.db"};
    options = {{"FILE", &request_.paths, "", "JSON Lines, plain or compressed; folders to search; or -", true},
               {"--label", &labels_, "KEY=VALUE", "A label for every case (repeatable)"},
               {"--runtime-frames", &request_.runtime_frame_files, "FILE",
                "More frames to skip when choosing a crash's site; the store remembers them"}};
  }

  ExitStatus run(Console& console) override {
    request_.labels = labels_from_flags(labels_, "--label");
    request_.store = console.store;
    request_.jobs = console.jobs;
    request_.progress = [&](std::size_t done, std::size_t total) { console.show_progress(done, total); };
    const ImportResult result = import_lines(request_, console.warnings);
    const IngestResult& cases = result.cases;
    const ExitStatus status = exit_status(cases.added + cases.duplicates + result.other_records, cases.failed.size());
    console.print(
        [&](auto& out) {
          write_result(out, cases);
          write_other_records(out, result.other_records);
        },
        status == exit_failed ? nothing_done(cases.failed) : "");
    return status;
  }

 private:
  ImportOptions request_;
  std::vector<std::string> labels_;
};

}  // namespace

std::unique_ptr<Command> import_command() {
  return std::make_unique<Import>();
}

}  // namespace inquest
