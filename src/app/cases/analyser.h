#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "input/byte_source.h"
#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

class BinaryCache;
class Store;
struct LoggedCrash;

struct AnalysisOptions {
  SearchPaths paths;
  /// Files that list additional runtime frames.
  std::vector<std::string> runtime_frame_files;
  /// Each is NAME or LABEL=NAME.
  std::vector<std::string> environment_labels;
  /// Mechanisms whose rules are switched off.
  std::vector<std::string> without;
  bool keep_memory = true;
  bool find_origin = true;
  bool read_variables = true;
};

/// Refuses search paths that do not exist, which would otherwise pass unnoticed as missing symbols.
/// Also starts debuginfod, if it was requested.
void check_search_paths(const SearchPaths& paths);

RuntimeFrames load_runtime_frames(const AnalysisOptions& options);

/// Analyses one dump or stored case after another, sharing their binaries.
class Analyser {
 public:
  explicit Analyser(const AnalysisOptions& options);
  ~Analyser();

  /// Saves the lines of `runtime_frame_files` in the store, and from then on uses all of the store's lines. Call it
  /// before starting workers. Returns whether the store's lines changed.
  bool share_runtime_frames(Store& store);

  /// An Error gives only the cause. WrongKind means that the file is not a dump.
  Case analyse_dump(OpenInput input, const std::string& path);
  Derived analyse_stored(const Case& stored);
  /// Nothing if the log has only a stack, and that is not of a crash.
  std::optional<Derived> analyse_logged(LoggedCrash crash);

  const AnalysisOptions& options() const;
  const RuntimeFrames& runtime_frames() const;
  BinaryCache& binaries();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inquest
