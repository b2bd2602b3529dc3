#include "cli/command.h"
#include "cli/regrouping_output.h"

namespace inquest {
namespace {

class SplitCommand final : public Command {
 public:
  SplitCommand() {
    name = "split";
    summary = "Divide a cluster, for the stored cases and for later ones; without a flag, undo its merges";
    examples = {"inquest split 3c0e --by caller", "inquest split 3c0e --with replay_log", "inquest split 3c0e"};
    options = {{"CLUSTER", &cluster_, "", "The cluster to divide", true},
               {"--by", &by_, "WHAT", "Make a cluster for each caller, program or message"},
               {"--with", &text_, "TEXT", "Take out the cases that have this text in a function or their message"}};
  }

  ExitStatus run(Console& console) override {
    const ClusterRule::Kind how = kind();
    const Regrouping result = split_cluster(*open_store(console.store, StoreAccess::write), cluster_, how, text_);
    if (result.moved == 0 && how == ClusterRule::Kind::unmerge)
      console.warnings.emplace_back("nothing had been merged into this cluster; to divide it, give --by or --with");
    print_regrouping(console, result);
    return exit_done;
  }

 private:
  ClusterRule::Kind kind() const {
    using enum ClusterRule::Kind;
    if (by_.empty()) return text_.empty() ? unmerge : by_text;
    if (!text_.empty()) fail("give either --by or --with");
    if (by_ != "caller" && by_ != "program" && by_ != "message")
      fail("--by '{}': give caller, program or message", by_);
    return by_ == "caller" ? by_caller : by_ == "program" ? by_program : by_message;
  }

  std::string cluster_;
  std::string by_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Command> split_command() {
  return std::make_unique<SplitCommand>();
}

}  // namespace inquest
