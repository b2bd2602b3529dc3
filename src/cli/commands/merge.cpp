#include "cli/command.h"
#include "cli/regrouping_output.h"

namespace inquest {
namespace {

class MergeCommand final : public Command {
 public:
  MergeCommand() {
    name = "merge";
    summary = "Make several clusters one, for the stored cases and for later ones";
    examples = {"inquest merge 3c0e 79f1"};
    options = {{"CLUSTER", &into_, "", "The cluster that stays", true},
               {"OTHER", &others_, "", "A cluster whose cases and notes go to it", true}};
  }

  ExitStatus run(Console& console) override {
    print_regrouping(console, merge_clusters(*open_store(console.store, StoreAccess::write), into_, others_));
    return exit_done;
  }

 private:
  std::string into_;
  std::vector<std::string> others_;
};

}  // namespace

std::unique_ptr<Command> merge_command() {
  return std::make_unique<MergeCommand>();
}

}  // namespace inquest
