#include "app/stacks.h"
#include "base/output_file.h"
#include "render/json/stacks_json.h"
#include "render/text/stacks_text.h"
#include "targets.h"

namespace inquest::fuzz {

void read_as_log(const Files& files) {
  Warnings warnings;
  StacksOptions options{.inputs = files, .compare = files.size() == 2, .save = true};
  options.fold.by_function = files.size() == 3;
  const StacksResult result = fold_stacks(options, warnings);
  if (result.folded.sources.empty()) return;
  render([&]<typename Out>(Out& out) {
    if constexpr (std::is_same_v<Out, TerminalText>) {
      write_stacks(out, result.folded, result.saved.size() % 2 == 0);
      write_tree(out, result.folded);
      write_flame_lines(out, result.folded);
    } else {
      write_stacks(out, result.folded);
    }
  });
  if (files.size() > 1) return;

  write_file(files[0], result.saved);
  const FoldedStacks again = fold_stacks({.inputs = files}, warnings).folded;
  require(again.failed.empty() && again.threads == result.folded.threads, "saved stacks keep every thread");
}

}  // namespace inquest::fuzz
