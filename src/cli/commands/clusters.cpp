#include "app/study/explain.h"
#include "cli/command.h"
#include "cli/selection_flags.h"
#include "render/json/study_json.h"
#include "render/text/study_text.h"
#include "store/store.h"

namespace inquest {
namespace {

class Clusters final : public Command {
 public:
  Clusters() {
    name = "clusters";
    summary = "List the stored cases by mechanism and site, largest first";
    examples = {"inquest clusters", "inquest clusters --since 2026-03-01 --label region=west",
                "inquest clusters --cases --json"};
    options = {{"--cases", &list_cases_, "", "List each cluster's cases too"}};
    selection_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    const std::vector<Cluster> clusters = list_clusters(*open_store(console.store, StoreAccess::read),
                                                        selection_.selection(), list_cases_, console.warnings);
    console.print([&](auto& out) { write_clusters(out, clusters); });
    return exit_done;
  }

 private:
  SelectionFlags selection_;
  bool list_cases_ = false;
};

}  // namespace

std::unique_ptr<Command> clusters_command() {
  return std::make_unique<Clusters>();
}

}  // namespace inquest
