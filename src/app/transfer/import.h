#pragma once

#include <string>
#include <vector>

#include "app/cases/batch.h"
#include "model/results.h"

namespace inquest {

struct ImportOptions {
  std::vector<std::string> paths;
  /// These beat a line's own.
  Circumstances labels;
  std::string store;
  int jobs = 1;
  /// In mebibytes.
  Progress progress;
};

struct ImportResult {
  /// A line that failed is named in the error.
  IngestResult cases;
  /// Host reports, notes and the like.
  std::size_t other_records = 0;
};

ImportResult import_lines(const ImportOptions& options, Warnings& warnings);

}  // namespace inquest
