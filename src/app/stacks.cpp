#include "app/stacks.h"

#include <algorithm>
#include <set>
#include <thread>

#include "app/cases/dump_input.h"
#include "app/cases/unpack_inputs.h"
#include "app/live_stacks.h"
#include "binary/search/debuginfod.h"
#include "dump/live/proc.h"
#include "input/remote_file.h"
#include "process/crash_guard.h"
#include "stacks/log.h"
#include "stacks/saved.h"
#include "stacks/snapshot_stacks.h"

namespace inquest {
namespace {

class Gatherer {
 public:
  Gatherer(const StacksOptions& options, Warnings& warnings)
      : options_(options),
        warnings_(warnings),
        binaries_(options.analysis.paths),
        runtime_(load_runtime_frames(options.analysis)) {}

  void read_files(const std::vector<std::string>& paths) {
    const UnpackedInputs inputs = unpack_inputs(paths);
    skipped += inputs.skipped;
    failed.insert(failed.end(), inputs.failed.begin(), inputs.failed.end());
    for (const UnpackedInput& input : inputs.files) {
      const CrashGuard working(input.path);
      try {
        // Two URLs may differ only in their queries, which their paths leave out.
        if (options_.compare || is_url(input.path) || seen_.insert(absolute_path(input.path)).second)
          read_file(input.open(), input.path);
      } catch (const Error& error) {
        if (input.is_skipped_for(error)) {
          ++skipped;
        } else {
          failed.push_back({input.path, error.what()});
        }
      }
    }
  }

  void read_processes() { sampler_.add_processes(table, failed, repeated_); }

  /// Folds what has been read, and forgets it.
  StacksResult take_result(const FoldOptions& options, Warnings& warnings) {
    std::exchange(repeated_, {}).report(warnings);
    add_debuginfod_warnings(warnings);
    StacksResult result{fold(table, options), options_.save ? save_stacks(table) : ""};
    result.folded.skipped = skipped;
    result.folded.failed = std::exchange(failed, {});
    table = {};
    return result;
  }

  ThreadTable table;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;

 private:
  void read_file(OpenInput input, const std::string& path) {
    if (!looks_like_dump(input.stream->start())) {
      read_log(*input.stream, path, table, warnings_);
      return;
    }
    const Snapshot snapshot = read_wrapped_dump(std::move(input));
    if (options_.compare || seen_.insert(snapshot.id).second) {
      Source source = source_of_file(path);
      if (const auto host = snapshot.process.labels.find("host"); host != snapshot.process.labels.end())
        source.host = host->second;
      ProcessImage image(snapshot, binaries_);
      Warnings own;
      table.processes.push_back(read_snapshot(image, runtime_, nullptr, table, own));
      for (const std::string& warning : own) repeated_.add(warning, source.name);
      table.processes.back().source = std::move(source);
    } else {
      warnings_.push_back(path + ": it is a copy of another input, and is not counted again");
    }
  }

  const StacksOptions& options_;
  Warnings& warnings_;
  BinaryCache binaries_;
  RuntimeFrames runtime_;
  /// Paths and dump ids, so that an input given twice counts once.
  std::set<std::string> seen_;
  LiveSampler sampler_{options_, binaries_, runtime_};
  RepeatedWarnings repeated_;
};

}  // namespace

StacksResult fold_stacks(const StacksOptions& options, Warnings& warnings) {
  check_search_paths(options.analysis.paths);
  Gatherer gatherer(options, warnings);
  FoldOptions fold_options = options.fold;
  if (options.compare) {
    gatherer.read_files({options.inputs.at(0)});
    fold_options.processes_before = gatherer.table.processes.size();
    gatherer.read_files({options.inputs.at(1)});
    if (fold_options.processes_before == 0U || fold_options.processes_before == gatherer.table.processes.size()) {
      const std::string& empty = options.inputs[fold_options.processes_before == 0U ? 0 : 1];
      fail("{}: {}", empty, gatherer.failed.empty() ? "no backtrace was found in it" : gatherer.failed.front().error);
    }
  } else {
    gatherer.read_processes();
    gatherer.read_files(options.inputs);
  }
  return gatherer.take_result(fold_options, warnings);
}

std::optional<StacksResult> watch_stacks(const StacksOptions& options, const std::function<bool(const Hang&)>& has_hung,
                                         Warnings& warnings) {
  check_search_paths(options.analysis.paths);
  for (const ThreadId pid : options.pids) {
    if (has_ended(pid)) fail("pid {}: there is no such process", pid);
  }
  Gatherer gatherer(options, warnings);
  while (!std::ranges::all_of(options.pids, has_ended)) {
    gatherer.read_processes();
    Warnings own;
    StacksResult result = gatherer.take_result(options.fold, own);
    const auto is_of_ended = [](const FailedInput& failure) {
      return has_ended(parse_integer(split_words(failure.path).back()).value_or(0));
    };
    std::erase_if(result.folded.failed, is_of_ended);
    const bool is_unreadable = result.folded.sources.empty() && !result.folded.failed.empty();
    if (is_unreadable || has_hung(result.folded)) {
      warnings.insert(warnings.end(), own.begin(), own.end());
      return result;
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval_seconds));
  }
  return std::nullopt;
}

}  // namespace inquest
