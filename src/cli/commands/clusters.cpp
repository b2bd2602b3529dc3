#include "app/explain.h"
#include "cli/command.h"
#include "render/study_report.h"
#include "store/store.h"

namespace inquest {
namespace {

class Clusters final : public Command {
 public:
  Clusters() {
    name = "clusters";
    summary = "List the stored cases by mechanism and site, largest first";
    examples = {"inquest clusters", "inquest clusters --cases --json"};
    options = {{"--cases", &list_cases_, "", "List each cluster's cases too"}};
  }

  ExitStatus run(Console& console) override {
    const std::vector<Cluster> clusters = list_clusters(*open_store(console.store, StoreAccess::read), {}, list_cases_, console.warnings);
    console.print([&](auto& out) { write_clusters(out, clusters); });
    return exit_done;
  }

 private:
  bool list_cases_ = false;
};

}  // namespace

std::unique_ptr<Command> clusters_command() {
  return std::make_unique<Clusters>();
}

}  // namespace inquest
