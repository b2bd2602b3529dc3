#pragma once

#include <string>
#include <unordered_map>

#include "model/records.h"
#include "model/results.h"

namespace inquest {

/// A CSV of labels for stored cases. Its rows are found by the column `id`, else `file`, else `host`.
class LabelSheet {
 public:
  explicit LabelSheet(const std::string& path);

  /// Null if no row fits. A `file` that fits two different paths is an Error.
  const Circumstances* row_for(const CaseSummary& stored);
  void report_unused(Warnings& warnings) const;

 private:
  struct Row {
    std::size_t line = 0;
    Circumstances labels;
    bool used = false;
    std::string fitted_path;
  };

  void read();
  Row* find(const std::string& key);
  Row* row_for_path(const std::string& path);

  std::string path_;
  std::string key_column_;
  std::unordered_map<std::string, Row> rows_;
};

}  // namespace inquest
