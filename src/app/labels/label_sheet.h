#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/csv.h"
#include "model/records.h"
#include "model/results.h"

namespace inquest {

/// A CSV of labels. The key column (`id`, `file` or `host`) matches rows to cases, and every other column is a label.
/// Errors name the file.
class LabelSheet {
 public:
  /// The key is the first of `key_columns` that the file has.
  LabelSheet(const std::string& path, const std::vector<std::string_view>& key_columns, Warnings& warnings);
  LabelSheet(const LabelSheet&) = delete;
  LabelSheet& operator=(const LabelSheet&) = delete;

  /// Without this call, a row is checked only when it matches.
  void check_every_row();

  /// Both return null if no row matches. A `file` cell matches the end of a path; matching two paths is an Error.
  const Circumstances* labels_for_path(const std::string& path);
  const Circumstances* labels_for(const CaseSummary& stored);

  /// `subject` is what the rows were matched with: "case" or "input".
  void report_unmatched(std::string_view subject, Warnings& warnings) const;

 private:
  /// The rows that have the same key.
  struct Entry {
    std::vector<const CsvRow*> rows;
    std::optional<Circumstances> labels;
    bool matched = false;
    std::string matched_path;
  };

  const std::string& key_name() const { return table_.columns[table_.key_column]; }
  std::string normalized_key(const CsvRow& row) const;
  Circumstances labels_in(const CsvRow& row) const;
  const Circumstances& labels_of(Entry& entry) const;
  const Circumstances* labels_for_key(const std::string& key);

  std::string path_;
  CsvTable table_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace inquest
