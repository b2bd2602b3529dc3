#include "app/cases/analyser.h"

#include "app/cases/code_search.h"
#include "app/cases/dump_input.h"
#include "app/cases/environment.h"
#include "app/cases/stored_runtime_frames.h"
#include "app/labels/labelling.h"
#include "binary/search/debuginfod.h"
#include "diagnose/analyse.h"
#include "diagnose/text/analyse_text.h"
#include "input/inputs.h"
#include "store/store.h"

namespace inquest {

struct Analyser::State {
  BinaryCache binaries;
  std::vector<std::string> given_runtime_frames;
  AnalysisOptions options;
  RuntimeFrames runtime{given_runtime_frames};
  ModulePlacer placer{binaries, code_search_in(options.paths)};

  Case analyse(const Snapshot& snapshot, bool keep_memory) {
    return inquest::analyse(snapshot, binaries, runtime,
                            {keep_memory, options.find_origin, options.read_variables, options.without});
  }
};

void check_search_paths(const SearchPaths& paths) {
  if (!paths.executable.empty() && !File::open_regular(paths.executable))
    fail("--exe {}: there is no such file", paths.executable);
  if (!paths.sysroot.empty() && !is_directory(paths.sysroot))
    fail("--sysroot {}: there is no such folder", paths.sysroot);
  for (const std::string& folder : paths.symbol_folders) {
    if (!path_exists(folder)) fail("--symbols {}: there is no such folder", folder);
  }
  if (paths.debuginfod) start_debuginfod();
}

RuntimeFrames load_runtime_frames(const AnalysisOptions& options) {
  return RuntimeFrames(read_runtime_frame_files(options.runtime_frame_files));
}

Analyser::Analyser(const AnalysisOptions& options)
    : state_(new State{BinaryCache(options.paths), read_runtime_frame_files(options.runtime_frame_files), options}) {
  check_search_paths(options.paths);
  check_switched_off(options.without);
  check_environment_requests(options.environment_labels);
}

Analyser::~Analyser() = default;

const AnalysisOptions& Analyser::options() const {
  return state_->options;
}

const RuntimeFrames& Analyser::runtime_frames() const {
  return state_->runtime;
}

BinaryCache& Analyser::binaries() {
  return state_->binaries;
}

bool Analyser::share_runtime_frames(Store& store) {
  const std::vector<std::string>& given = state_->given_runtime_frames;
  const bool changed = !given.empty() && store.add_runtime_frames(given);
  state_->runtime = RuntimeFrames(store.runtime_frames());
  return changed;
}

Case Analyser::analyse_dump(OpenInput input, const std::string& path) {
  const std::optional<Time> file_time = input.facts->file_time;
  Snapshot snapshot = read_wrapped_dump(std::move(input));
  Process& process = snapshot.process;
  Labels labels =
      labels_from_environment(snapshot, state_->binaries, state_->options.environment_labels, process.warnings);
  labels.merge(process.labels);
  process.labels.clear();
  const std::optional<Time> time = std::exchange(process.time, std::nullopt);

  Case result = state_->analyse(snapshot, state_->options.keep_memory);
  result.circumstances = {.path = path.starts_with("-/") || path == "-" ? path : absolute_path(path),
                          .time = time ? time : file_time,
                          .time_source = time        ? TimeSource::label
                                         : file_time ? TimeSource::file
                                                     : TimeSource::none};
  add_labels(labels, result.circumstances);
  return result;
}

std::optional<Derived> Analyser::analyse_logged(LoggedCrash crash) {
  return analyse_text(std::move(crash), state_->placer, state_->binaries, state_->runtime);
}

Derived Analyser::analyse_stored(const Case& stored) {
  return state_->analyse(snapshot_of_case(stored.id, stored.observed), true).derived;
}

}  // namespace inquest
