#include "app/study/compare.h"
#include "base/text.h"
#include "cli/fail_conditions.h"
#include "cli/study_flags.h"
#include "render/json/comparison_json.h"
#include "render/text/comparison_text.h"
#include "store/store.h"

namespace inquest {
namespace {

class Compare final : public Command {
 public:
  Compare() {
    name = "compare";
    summary = "Say whether a release crashes more than the one before, and which of its crashes are new";
    examples = {"inquest compare build=1.4.0 build=1.5.0 --fleet fleet.csv",
                "inquest compare build=1.4.0 build=1.5.0 --fail-on new --fail-on worse",
                "inquest compare libssl.so.3@3.0.11 libssl.so.3@3.0.13"};
    options = {
        {"OLD", &old_, "", "The earlier release, as KEY=VALUE or MODULE@VERSION", true},
        {"NEW", &new_, "", "The release to judge", true},
        {"--fail-on", &fail_on_, "new|worse",
         "Exit with status 3 if the release has a new cluster, or is worse overall or in one cluster (repeatable)"}};
    flags_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    const std::set<std::string_view> conditions = chosen_conditions(fail_on_, {"new", "worse"});
    const Releases releases = parse_releases(old_, new_);
    const Setting setting = flags_.setting(console.warnings);
    const ReleaseComparison result =
        compare(*open_store(console.store, StoreAccess::read), setting, releases, console.warnings);
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        write_comparison(out, result, console.store_flag());
      } else {
        write_comparison(out, result);
      }
    });
    const bool fails =
        (conditions.contains("new") && !result.added.empty()) || (conditions.contains("worse") && result.is_worse());
    return fails ? exit_condition_holds : exit_done;
  }

 private:
  std::string old_;
  std::string new_;
  std::vector<std::string> fail_on_;
  StudyFlags flags_;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace inquest
