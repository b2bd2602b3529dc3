#pragma once

#include <string>
#include <vector>

#include "model/locate_result.h"
#include "model/results.h"

namespace inquest {

/// Searches files and folders for a snippet. The caller fills in `runs` and `searched_run`.
LocateResult find_snippet(const Snippet& snippet, const std::vector<std::string>& paths, bool with_callers,
                          Warnings& warnings);

}  // namespace inquest
