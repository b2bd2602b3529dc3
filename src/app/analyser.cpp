#include "app/analyser.h"

#include "app/dump_formats.h"
#include "base/inputs.h"
#include "base/unicode.h"
#include "diagnose/analyse.h"

namespace inquest {

struct Analyser::State {
  BinaryCache binaries;
  RuntimeFrames runtime;
  bool keep_memory;
};

void check_search_paths(const SearchPaths& paths) {
  if (!paths.executable.empty() && !File::open_regular(paths.executable))
    fail("--exe {}: there is no such file", paths.executable);
  if (!paths.sysroot.empty() && !is_directory(paths.sysroot))
    fail("--sysroot {}: there is no such folder", paths.sysroot);
  for (const std::string& folder : paths.symbol_folders) {
    if (!path_exists(folder)) fail("--symbols {}: there is no such folder", folder);
  }
}

RuntimeFrames load_runtime_frames(const AnalysisOptions& options) {
  RuntimeFrames runtime;
  for (const std::string& path : options.runtime_frame_files) {
    naming_file(path, [&] { runtime.add(decode_text(read_file(path, 1 << 20))); });
  }
  return runtime;
}

Analyser::Analyser(const AnalysisOptions& options)
    : state_(new State{BinaryCache(options.paths), load_runtime_frames(options), options.keep_memory}) {
  check_search_paths(options.paths);
}

Analyser::~Analyser() = default;

Case Analyser::analyse_dump(const std::string& path) {
  OpenInput input = open_input(path);
  Circumstances circumstances{.path = path == "-" ? path : absolute_path(path)};
  if (input.file->is_regular()) {
    circumstances.time = input.file->modified_time();
    circumstances.time_source = TimeSource::file;
  }
  Case result = analyse(read_dump(std::move(input)), state_->binaries, state_->runtime, state_->keep_memory);
  result.circumstances = std::move(circumstances);
  return result;
}

Derived Analyser::analyse_stored(const Case& stored) {
  return analyse(snapshot_of_case(stored.id, stored.observed), state_->binaries, state_->runtime, true).derived;
}

}  // namespace inquest
