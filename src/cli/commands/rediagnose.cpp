#include "app/cases/rediagnose.h"

#include "cli/command.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"

namespace inquest {
namespace {

class Rediagnose final : public Command {
 public:
  Rediagnose() {
    name = "rediagnose";
    summary = "Run the current analyser on stored cases, without their dumps";
    examples = {"inquest rediagnose --symbols builds/", "inquest rediagnose 3f9a1c"};
    options = {{"CASE", &request_.cases, "", "The starts of case ids (default: every case)"}};
    add_analysis_options(request_.analysis);
  }

  ExitStatus run(Console& console) override {
    request_.store = console.store;
    request_.jobs = console.jobs;
    request_.progress = [&](std::size_t done, std::size_t total) { console.show_progress(done, total); };
    const RediagnoseResult result = rediagnose(request_, console.warnings);
    const ExitStatus status = exit_status(result.rediagnosed + result.skipped, result.failed.size());
    console.print([&](auto& out) { write_result(out, result); },
                  status == exit_failed ? nothing_done(result.failed) : "");
    return status;
  }

 private:
  RediagnoseOptions request_;
};

}  // namespace

std::unique_ptr<Command> rediagnose_command() {
  return std::make_unique<Rediagnose>();
}

}  // namespace inquest
