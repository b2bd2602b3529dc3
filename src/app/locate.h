#pragma once

#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "model/locate_result.h"
#include "model/results.h"

namespace inquest {

struct LocateOptions {
  /// A paste or a dump; empty if `bytes` is given.
  std::string input;
  std::string bytes;
  std::vector<std::string> files;
  /// Which of the paste's runs to search for, counted from 1; 0 picks the best.
  int run = 0;
  bool with_callers = true;
  /// Where a dump's binaries are.
  SearchPaths paths;
};

LocateResult locate(const LocateOptions& options, Warnings& warnings);

}  // namespace inquest
