#include "app/stacks.h"

#include <algorithm>
#include <charconv>

#include "base/file.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/fail_conditions.h"
#include "render/json/stacks_json.h"
#include "render/text/stacks_text.h"
#include "render/web/stacks_page.h"
#include "stacks/saved.h"

namespace inquest {
namespace {

double parse_interval(std::string_view text) {
  double value = -1;
  const char* end = text.data() + text.size();
  const std::string_view unit(std::from_chars(end - text.size(), end, value).ptr, end);
  const double seconds = unit == "ms"                  ? value / 1000
                         : unit == "m"                 ? value * 60
                         : unit == "s" || unit.empty() ? value
                                                       : -1;
  if (seconds >= 0 && seconds <= 86400) return seconds;
  fail("--interval '{}': write it as 2, 0.5s or 200ms, and no longer than a day", text);
}

class Stacks final : public Command {
 public:
  Stacks() {
    name = "stacks";
    summary = "Fold many threads' stacks, and name the deadlock or the culprit of a hang";
    examples = {"inquest stacks host*.log", "inquest stacks --pid 4711 --samples 3 --interval 1s",
                "inquest stacks --pid \"$(pgrep mpirun)\" --children --watch --save hang.stacks --fail-on hang",
                "inquest stacks core.4711 --html hang.html", "inquest stacks --diff before.log after.log"};
    FoldOptions& fold = request_.fold;
    options = {
        {"INPUT", &request_.inputs, "", "Backtrace logs, cores, saved stacks or folders of them; - for standard input"},
        {"--pid", &pids_, "N", "A live process (repeatable, or a list such as \"$(pgrep app)\")"},
        {"--children", &request_.with_children, "",
         "Also read the descendants of each --pid, but not a job's launchers"},
        {"--watch", &watch_, "", "Sample the processes until they hang or end (default: 3 samples, 10s apart)"},
        {"--fail-on", &fail_on_, "deadlock|culprit|hang", "Exit with status 3 if one is found (repeatable)"},
        {"--samples", &samples_, "N", "Sample live processes N times, to tell stuck threads from moving ones"},
        {"--interval", &interval_, "T", "The time between samples (default: 1s)"},
        {"--by", &by_, "address|function", "What makes two stacks the same (default: address)"},
        {"--depth", &depth_, "N", "Compare only the innermost N frames"},
        {"--function", &fold.functions, "NAME", "Only stacks with a matching function (repeatable; * is a wildcard)"},
        {"--exclude", &fold.excluded_functions, "NAME", "Omit stacks with a matching function (repeatable)"},
        {"--thread-name", &fold.thread_names, "NAME", "Only threads with a matching name (repeatable)"},
        {"--diff", &request_.compare, "", "Show what changed from the first input to the second"},
        {"--all", &full_, "", "Every frame, with its address and full name, and those inside MPI too"},
        {"--tree", &tree_, "", "Print one merged tree"},
        {"--folded", &flame_lines_, "", "Print lines for flame-graph tools"},
        {"--html", &html_, "[FILE]", "Write one self-contained page (default: standard output)", false, "-"},
        {"--save", &save_, "[FILE]", "Write a compact form to merge later (default: standard output)", false, "-"}};
    add_analysis_options(request_.analysis);
    std::erase_if(options, [](const Option& option) { return option.name == "--without"; });
  }

  ExitStatus run(Console& console) override {
    check_flags(console);
    const auto has_hung = [&](const Hang& hang) { return conditions_.empty() ? holds("hang", hang) : is_met(hang); };
    const std::optional<StacksResult> found =
        watch_ ? watch_stacks(request_, has_hung, console.warnings) : fold_stacks(request_, console.warnings);
    if (!found) {
      console.print([](auto& out) { write_no_hang(out); });
      return exit_done;
    }
    const StacksResult& result = *found;
    const FoldedStacks& stacks = result.folded;
    if (stacks.sources.empty()) {
      const std::string error =
          stacks.failed.empty() ? "no backtrace or core dump was found" : nothing_done(stacks.failed);
      if (!console.json) throw Error(error);
      console.print([&](auto& out) { write(out, stacks); }, error);
      return exit_failed;
    }
    const std::string page = html_.empty() ? "" : stacks_page(stacks, console.warnings);
    if (!html_.empty() && html_ != "-") write_file(html_, page);
    if (!save_.empty() && save_ != "-") write_file(save_, result.saved);
    if (html_ == "-" || save_ == "-" || flame_lines_) {
      for (const FailedInput& failure : stacks.failed) console.warnings.push_back(failure.path + ": " + failure.error);
    }
    if (html_ == "-" || save_ == "-") {
      console.print_text(html_ == "-" ? page : result.saved);
    } else {
      console.print([&](auto& out) { write(out, stacks); });
    }
    return is_met(stacks) ? exit_condition_holds : exit_status(stacks.sources.size(), stacks.failed.size());
  }

 private:
  static bool holds(std::string_view condition, const Hang& hang) {
    if (condition == "deadlock") return hang.is_deadlocked();
    return condition == "culprit" ? !hang.culprits.empty() : hang.has_cause() || hang.do_ranks_move == false;
  }
  bool is_met(const Hang& hang) const {
    return std::ranges::any_of(conditions_, [&](std::string_view condition) { return holds(condition, hang); });
  }

  static void write_no_hang(TerminalText& page) { page.line("The processes ended without hanging."); }
  static void write_no_hang(JsonWriter& json) {
    write_stacks(json, FoldedStacks());
    json.key("ended").boolean(true);
  }

  void check_sampling_flags() {
    conditions_ = chosen_conditions(fail_on_, {"deadlock", "culprit", "hang"});
    request_.samples = samples_ != not_given ? samples_ : watch_ ? 3 : 1;
    request_.interval_seconds = parse_interval(!interval_.empty() ? interval_ : watch_ ? "10s" : "1s");
    if (request_.with_children && request_.pids.empty()) fail("--children needs --pid");
    if (watch_ && (request_.pids.empty() || !request_.inputs.empty())) fail("--watch takes --pid, and no file");
    if (watch_ && request_.samples == 1) fail("--watch needs two --samples or more");
  }

  void check_flags(const Console& console) {
    for (std::string list : pids_) {
      std::replace(list.begin(), list.end(), ',', ' ');
      for (const std::string_view word : split_words(list)) {
        const auto pid = parse_integer(word);
        if (pid <= 0 || pid > INT32_MAX) fail("--pid '{}' is not a process id", word);
        request_.pids.push_back(*pid);
      }
    }
    if (request_.inputs.empty() && request_.pids.empty())
      fail("give a log, a core, - for standard input, or --pid; see `inquest stacks --help`");
    check_sampling_flags();
    if (by_ != "address" && by_ != "function") fail("--by takes 'address' or 'function'");
    if (depth_ < 1 || request_.samples < 1) fail("--depth and --samples must be 1 or more");
    if (request_.samples > 1 && request_.pids.empty()) fail("--samples needs --pid");
    if (request_.compare && (request_.inputs.size() != 2 || !request_.pids.empty()))
      fail("--diff takes two files or folders; --save a live process first");
    const std::array forms = {console.json, tree_, flame_lines_, html_ == "-", save_ == "-"};
    if (std::count(forms.begin(), forms.end(), true) > 1)
      fail("only one of --json, --tree, --folded, --html and --save can go to standard output");
    // `--html a.log b.log` would otherwise overwrite the first log.
    refuse_to_overwrite(html_, "<!doctype html>");
    refuse_to_overwrite(save_, saved_mark);
    const auto is_saved_beside = [&](const std::string& input) {
      return directory_name(input) == directory_name(save_) && file_starts_with(input, saved_mark);
    };
    if (file_starts_with(save_, saved_mark) && std::ranges::any_of(request_.inputs, is_saved_beside))
      fail("{}: it looks like one of the saved inputs, so it is not overwritten; save to another folder", save_);
    request_.fold.by_function = by_ == "function";
    request_.fold.depth = depth_;
    request_.fold.with_polling_frames = full_;
    request_.save = !save_.empty();
  }

  static bool file_starts_with(const std::string& path, std::string_view mark) {
    const auto file = File::open_regular(path);
    Bytes start(mark.size());
    return file && file->read_at(0, start) == start.size() && as_text(start) == mark;
  }

  static void refuse_to_overwrite(const std::string& path, std::string_view own_start) {
    const auto file = File::open_regular(path);
    if (file && file->size() > 0 && !file_starts_with(path, own_start))
      fail("{}: it exists and is not an earlier result of this option, so it is not overwritten", path);
  }

  static void write(JsonWriter& json, const FoldedStacks& stacks) { write_stacks(json, stacks); }

  void write(TerminalText& page, const FoldedStacks& stacks) const {
    if (flame_lines_) {
      write_flame_lines(page, stacks);
    } else if (tree_) {
      write_tree(page, stacks);
    } else if (html_.empty() && save_.empty()) {
      write_stacks(page, stacks, full_);
    } else {
      write_answers(page, stacks);
    }
  }

  StacksOptions request_;
  std::vector<std::string> pids_;
  std::string by_ = "address";
  static constexpr int not_given = INT32_MIN;
  int samples_ = not_given;
  std::string interval_;
  bool watch_ = false;
  std::vector<std::string> fail_on_;
  std::set<std::string_view> conditions_;
  int depth_ = INT32_MAX;
  bool full_ = false;
  bool tree_ = false;
  bool flame_lines_ = false;
  std::string html_;
  std::string save_;
};

}  // namespace

std::unique_ptr<Command> stacks_command() {
  return std::make_unique<Stacks>();
}

}  // namespace inquest
