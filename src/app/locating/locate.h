#pragma once

#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "model/locate_result.h"
#include "model/results.h"

namespace inquest {

struct LocateOptions {
  /// A paste, a dump or an address; empty if `bytes` is given.
  std::string input;
  std::string bytes;
  /// If empty, the snippet must name its file.
  std::vector<std::string> files;
  /// Which of the paste's runs to search for, counted from 1; 0 picks the best.
  int run = 0;
  bool with_callers = true;
  bool with_similar = true;
  /// Where binaries and their debug files are.
  SearchPaths paths;
};

LocateResult locate(const LocateOptions& options, Warnings& warnings);

}  // namespace inquest
