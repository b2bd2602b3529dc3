#include "app/stacks.h"

#include <unistd.h>

#include <array>
#include <map>
#include <set>
#include <thread>

#include "app/cases/dump_input.h"
#include "app/cases/unpack_inputs.h"
#include "binary/search/debuginfod.h"
#include "dump/live/live_process.h"
#include "dump/live/proc.h"
#include "process/crash_guard.h"
#include "stacks/log.h"
#include "stacks/saved.h"
#include "stacks/snapshot_stacks.h"
#include "stacks/stuck_threads.h"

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
        if (options_.compare || seen_.insert(absolute_path(input.path)).second) read_file(input.open(), input.path);
      } catch (const Error& error) {
        if (input.is_skipped_for(error)) {
          ++skipped;
        } else {
          failed.push_back({input.path, error.what()});
        }
      }
    }
  }

  void read_processes() {
    std::map<ThreadId, std::optional<ProcessRow>> latest;
    // A thread id selects the thread's whole process.
    for (const ThreadId pid : options_.pids)
      latest[read_status(pid, pid).group > 0 ? read_status(pid, pid).group : pid];
    for (int sample = 1; sample <= options_.samples && !latest.empty(); ++sample) {
      if (sample > 1) std::this_thread::sleep_for(std::chrono::duration<double>(options_.interval_seconds));
      for (auto entry = latest.begin(); entry != latest.end();) {
        entry = take_sample(entry->first, sample, entry->second) ? std::next(entry) : latest.erase(entry);
      }
    }
    for (auto& [pid, process] : latest) table.processes.push_back(std::move(*process));
  }

  ThreadTable table;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;

 private:
  ProcessRow read(const Snapshot& snapshot, BinaryCache& binaries, Source source, bool warn) {
    ProcessImage image(snapshot, binaries);
    Warnings own;
    ProcessRow process = read_snapshot(image, runtime_, table, own);
    for (const std::string& warning : warn ? own : Warnings()) warnings_.push_back(source.name + ": " + warning);
    process.source = std::move(source);
    return process;
  }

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
      table.processes.push_back(read(snapshot, binaries_, std::move(source), true));
    } else {
      warnings_.push_back(path + ": it is a copy of another input, and is not counted again");
    }
  }

  /// A container's files, and a program that has been replaced, can be reached only through the process itself.
  BinaryCache& binaries_of(ThreadId pid) {
    SearchPaths paths = options_.analysis.paths;
    const std::string program = fmt::format("/proc/{}/exe", pid);
    std::array<char, 4096> target{};
    const bool replaced = readlink(program.c_str(), target.data(), target.size() - 1) > 0 &&
                          std::string_view(target.data()).ends_with(" (deleted)");
    if (!replaced && !has_own_root(pid)) return binaries_;
    if (paths.executable.empty() && replaced) paths.executable = program;
    if (paths.sysroot.empty()) paths.sysroot = fmt::format("/proc/{}/root", pid);
    return own_binaries_.try_emplace(pid, paths).first->second;
  }

  static Source source_of_process(ThreadId pid) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    Source source{.name = fmt::format("pid {}", pid), .host = host.data(), .rank = read_rank(pid)};
    source.label = source.rank ? fmt::format("rank{}", *source.rank) : fmt::format("{}:{}", source.host, pid);
    return source;
  }

  bool take_sample(ThreadId pid, int sample, std::optional<ProcessRow>& process) {
    try {
      process = read(snapshot_of_process(pid), binaries_of(pid), source_of_process(pid), sample == 1);
    } catch (const Error& error) {
      failed.push_back({fmt::format("pid {}", pid), error.what()});
      return false;
    }
    if (options_.samples > 1) stuck_threads_.add_sample(pid, sample, *process);
    return true;
  }

  const StacksOptions& options_;
  Warnings& warnings_;
  BinaryCache binaries_;
  std::map<ThreadId, BinaryCache> own_binaries_;
  RuntimeFrames runtime_;
  /// Paths and dump ids, so that an input given twice counts once.
  std::set<std::string> seen_;
  StuckThreadDetector stuck_threads_;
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
  add_debuginfod_warnings(warnings);
  StacksResult result{fold(gatherer.table, fold_options), options.save ? save_stacks(gatherer.table) : ""};
  result.folded.skipped = gatherer.skipped;
  result.folded.failed = std::move(gatherer.failed);
  return result;
}

}  // namespace inquest
