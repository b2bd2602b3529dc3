#include <type_traits>

#include "app/cases/stored_runtime_frames.h"
#include "cli/command.h"
#include "store/store.h"

namespace inquest {
namespace {

class RuntimeFramesCommand final : public Command {
 public:
  RuntimeFramesCommand() {
    name = "runtime-frames";
    summary = "List or change the extra frames that a store skips when choosing a crash's site";
    examples = {"inquest runtime-frames", "inquest runtime-frames --replace frames.txt",
                "inquest runtime-frames --clear"};
    options = {{"--add", &added_, "FILE", "Add this file's lines (repeatable)"},
               {"--replace", &replacement_, "FILE", "Keep only this file's lines"},
               {"--clear", &clear_, "", "Remove all lines; the built-in ones always apply"}};
  }

  ExitStatus run(Console& console) override {
    const bool replaces = clear_ || !replacement_.empty();
    const bool writes = replaces || !added_.empty();
    if (!replacement_.empty()) added_.push_back(replacement_);
    const std::vector<std::string> given = read_runtime_frame_files(added_);
    const std::unique_ptr<Store> store = open_store(console.store, writes ? StoreAccess::write : StoreAccess::read);
    if (writes && (replaces ? store->replace_runtime_frames(given) : store->add_runtime_frames(given)))
      warn_of_outdated_sites(*store, console.warnings);
    const std::vector<std::string> lines = store->runtime_frames();
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        // The output is itself a valid file of runtime frames.
        if (lines.empty()) out.line("# The store uses only the built-in runtime frames.");
        for (const std::string& line : lines) out.line(line);
      } else {
        out.key("lines").strings(lines);
      }
    });
    return exit_done;
  }

 private:
  std::vector<std::string> added_;
  std::string replacement_;
  bool clear_ = false;
};

}  // namespace

std::unique_ptr<Command> runtime_frames_command() {
  return std::make_unique<RuntimeFramesCommand>();
}

}  // namespace inquest
