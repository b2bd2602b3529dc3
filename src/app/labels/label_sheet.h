#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/csv.h"
#include "model/records.h"
#include "model/results.h"

namespace inquest {

CsvTable read_label_table(const std::string& path, const std::vector<std::string_view>& key_columns,
                          Warnings& warnings);
/// Every column but the key is a label.
Circumstances labels_in_row(const CsvTable& table, const CsvRow& row);
/// A `file` cell, in the form that the end of a dump's path has.
std::string as_path_ending(std::string written);

/// A CSV of labels for stored cases. Its rows are found by the column `id`, else `file`, else `host`.
class LabelSheet {
 public:
  LabelSheet(const std::string& path, Warnings& warnings);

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

  void read(Warnings& warnings);
  Row* find(const std::string& key);
  Row* row_for_path(const std::string& path);

  std::string path_;
  std::string key_column_;
  std::unordered_map<std::string, Row> rows_;
};

}  // namespace inquest
