#pragma once

#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "model/locate_result.h"
#include "model/results.h"

namespace inquest {

struct SnippetSearch {
  /// Files and folders.
  std::vector<std::string> files;
  /// They were found by the name that the snippet gives.
  bool files_are_chosen = false;
  /// Where their debug files may be.
  SearchPaths paths;
  bool with_callers = true;
  /// Whether to try the inexact tiers, and to look for a near miss.
  bool with_inexact = true;
  bool with_similar = true;
};

/// The caller fills in `runs` and `searched_run`.
LocateResult find_snippet(const Snippet& snippet, const SnippetSearch& search, Warnings& warnings);

}  // namespace inquest
