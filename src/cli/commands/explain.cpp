#include "app/explain.h"

#include "cli/command.h"
#include "render/study_report.h"
#include "store/store.h"

namespace inquest {
namespace {

class Explain final : public Command {
 public:
  Explain() {
    name = "explain";
    summary = "Find what each cluster goes with: a host, a label, a library, a version";
    examples = {"inquest explain", "inquest explain 5c1e --json"};
    options = {{"CLUSTER", &cluster_, "", "The start of one cluster's id (default: every cluster)"}};
  }

  ExitStatus run(Console& console) override {
    const Study study = explain(*open_store(console.store, StoreAccess::read), {.cluster = cluster_}, console.warnings);
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, Page>) {
        write_study(out, study, console.store_flag());
      } else {
        write_study(out, study);
      }
    });
    return exit_done;
  }

 private:
  std::string cluster_;
};

}  // namespace

std::unique_ptr<Command> explain_command() {
  return std::make_unique<Explain>();
}

}  // namespace inquest
