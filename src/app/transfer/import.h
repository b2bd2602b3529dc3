#pragma once

#include <string>
#include <vector>

#include "app/cases/batch.h"
#include "model/results.h"

namespace inquest {

struct ImportOptions {
  std::vector<std::string> paths;
  /// These override a line's own labels.
  Circumstances labels;
  std::vector<std::string> runtime_frame_files;
  std::string store;
  int jobs = 1;
  /// In mebibytes.
  Progress progress;
};

struct ImportResult {
  /// The error of a failed line gives its number.
  IngestResult cases;
  /// Records that are not cases, such as host reports and notes.
  std::size_t other_records = 0;
};

ImportResult import_lines(const ImportOptions& options, Warnings& warnings);

}  // namespace inquest
