#include "app/labels/label_sheet.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/text.h"
#include "input/inputs.h"

namespace inquest {

std::string as_path_ending(std::string written) {
  std::ranges::replace(written, '\\', '/');
  if (written.starts_with("../") || written.starts_with('/')) return absolute_path(written);
  std::string_view ending = written;
  while (ending.starts_with("./")) ending.remove_prefix(2);
  return std::string(ending);
}

CsvTable read_label_table(const std::string& path, const std::vector<std::string_view>& key_columns,
                          Warnings& warnings) {
  constexpr std::uint64_t max_size = 512 << 20;
  CsvTable table = parse_csv_by_any(read_file(path, max_size), key_columns);
  std::ranges::move(table.near_misses(path, {"host", "time"}), std::back_inserter(warnings));
  return table;
}

Circumstances labels_in_row(const CsvTable& table, const CsvRow& row) {
  Circumstances labels;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (i != table.key_column) add_label(labels, table.columns[i], row.cells[i]);
  }
  return labels;
}

LabelSheet::LabelSheet(const std::string& path, Warnings& warnings) : path_(path) {
  with_context(path, [&] { read(warnings); });
}

void LabelSheet::read(Warnings& warnings) {
  const CsvTable table = read_label_table(path_, {"id", "file", "host"}, warnings);
  key_column_ = table.columns[table.key_column];
  if (table.columns.size() < 2) fail("it has no column besides '{}'", key_column_);
  for (const CsvRow& cells : table.rows) {
    with_context(fmt::format("line {}", cells.line), [&] {
      const std::string& key = cells.cells[table.key_column];
      if (key.empty()) fail("its '{}' is empty", key_column_);
      const Row row{.line = cells.line, .labels = labels_in_row(table, cells)};
      const Row& kept = rows_.try_emplace(key_column_ == "file" ? as_path_ending(key) : key, row).first->second;
      if (kept.labels != row.labels) fail("line {} gives '{}' other labels", kept.line, key);
    });
  }
}

LabelSheet::Row* LabelSheet::find(const std::string& key) {
  const auto found = rows_.find(key);
  return found != rows_.end() ? &found->second : nullptr;
}

LabelSheet::Row* LabelSheet::row_for_path(const std::string& path) {
  Row* fitting = nullptr;
  for (std::size_t start = 0; start < path.size(); ++start) {
    Row* row = start == 0 || path[start - 1] == '/' ? find(path.substr(start)) : nullptr;
    if (row == nullptr) continue;
    if (row->used && row->fitted_path != path) {
      fail("{}: line {}: '{}' fits both {} and {}; give more of the path", path_, row->line, path.substr(start),
           row->fitted_path, path);
    }
    if (fitting != nullptr && fitting->labels != row->labels)
      fail("{}: lines {} and {} give {} different labels", path_, fitting->line, row->line, path);
    row->used = true;
    row->fitted_path = path;
    fitting = row;
  }
  return fitting;
}

const Circumstances* LabelSheet::row_for(const CaseSummary& stored) {
  const Labels& labels = stored.circumstances.labels;
  Row* row = key_column_ == "id"       ? find(stored.id)
             : key_column_ == "file"   ? row_for_path(stored.circumstances.path)
             : labels.contains("host") ? find(labels.at("host"))
                                       : nullptr;
  if (row == nullptr) return nullptr;
  row->used = true;
  return &row->labels;
}

void LabelSheet::report_unused(Warnings& warnings) const {
  std::map<std::size_t, std::string> unused;
  for (const auto& [key, row] : rows_) {
    if (!row.used) unused[row.line] = key;
  }
  if (unused.empty()) return;
  warnings.push_back(fmt::format("{}: no case fits {}, such as line {} ({} '{}')", path_, counted(unused.size(), "row"),
                                 unused.begin()->first, key_column_, unused.begin()->second));
}

}  // namespace inquest
