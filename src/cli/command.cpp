#include "cli/command.h"

namespace inquest {

void Command::add_search_options(SearchPaths& paths) {
  options.push_back({"--exe", &paths.executable, "FILE", "The program, if it is no longer where it ran"});
  options.push_back({"--sysroot", &paths.sysroot, "DIR", "A copy of the root folder in which it ran"});
  options.push_back(
      {"--symbols", &paths.symbol_folders, "DIR", "Binaries and debug files, searched by build id (repeatable)"});
}

void Command::add_analysis_options(AnalysisOptions& analysis) {
  add_search_options(analysis.paths);
  options.push_back({"--runtime-frames", &analysis.runtime_frame_files, "FILE",
                     "More frames to pass over when choosing a crash's site"});
}

}  // namespace inquest
