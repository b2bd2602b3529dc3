#include "app/study/explain.h"

#include "cli/command.h"
#include "cli/study_flags.h"
#include "render/json/study_json.h"
#include "render/text/study_text.h"
#include "store/store.h"

namespace inquest {
namespace {

class Explain final : public Command {
 public:
  Explain() {
    name = "explain";
    summary = "Find what raises each cluster's rate: a host, a label, a library, a range of builds";
    examples = {"inquest explain",
                "inquest explain --fleet fleet.csv --since 2026-03-01",
                "inquest explain --machine node",
                "inquest explain 5c1e --json",
                "inquest explain 5c1e --fixed build=2041",
                "inquest explain --where 'stack_alignment = 8'"};
    options = {
        {"CLUSTER", &cluster_, "", "The start of one cluster's id (default: every cluster)"},
        {"--where", &where_, "SQL", "Study the cases that meet this condition on the `cases` view, as one cluster"},
        {"--fixed", &fixed_, "FIX",
         "Say whether the cluster's fix has held: since a time, in KEY=VALUE, or in MODULE@VERSION"},
        {"--timelines", &timelines_, "", "With --json, add each cluster's counts by time, by host and by build"}};
    flags_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    ExplainOptions asked{
        .setting = flags_.setting(console.warnings), .cluster = cluster_, .where = where_, .timelines = timelines_};
    if (!fixed_.empty()) asked.fixes[""] = parse_fix(fixed_);
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::read);
    const Study study = explain(*store, asked, console.warnings);
    const ClusterHistories histories = store->cluster_histories();
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        write_study(out, study, histories, console.store_flag());
      } else {
        write_study(out, study, histories);
      }
    });
    return exit_done;
  }

 private:
  std::string cluster_;
  std::string where_;
  std::string fixed_;
  bool timelines_ = false;
  StudyFlags flags_;
};

}  // namespace

std::unique_ptr<Command> explain_command() {
  return std::make_unique<Explain>();
}

}  // namespace inquest
