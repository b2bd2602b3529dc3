#include "app/labels/label_sheet.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "input/inputs.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_file_size = 512 << 20;

/// A `file` cell, in the form that the end of a dump's path has.
std::string as_path_suffix(std::string written) {
  std::ranges::replace(written, '\\', '/');
  if (written.starts_with("../") || written.starts_with('/')) return absolute_path(written);
  std::string_view suffix = written;
  while (suffix.starts_with("./")) suffix.remove_prefix(2);
  return std::string(suffix);
}

}  // namespace

LabelSheet::LabelSheet(const std::string& path, const std::vector<std::string_view>& key_columns, Warnings& warnings)
    : path_(path) {
  const CsvLayout layout{.key_columns = key_columns, .time_columns = {"time"}, .special_columns = {"host", "time"}};
  table_ = read_csv(path, max_file_size, layout, warnings);
  entries_.reserve(table_.rows.size());
  for (const CsvRow& row : table_.rows) entries_[normalized_key(row)].rows.push_back(&row);
}

std::string LabelSheet::normalized_key(const CsvRow& row) const {
  const std::string& key = row.cells[table_.key_column];
  return key_name() == "file" ? as_path_suffix(key) : key;
}

Circumstances LabelSheet::labels_in(const CsvRow& row) const {
  return with_context(fmt::format("{}: line {}", path_, row.line), [&] {
    Circumstances labels;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      if (i != table_.key_column) add_label(labels, table_.columns[i], row.cells[i]);
    }
    return labels;
  });
}

const Circumstances& LabelSheet::labels_of(Entry& entry) const {
  if (entry.labels) return *entry.labels;
  const CsvRow& first = *entry.rows.front();
  Circumstances labels = labels_in(first);
  for (const CsvRow* row : entry.rows) {
    if (row != &first && labels_in(*row) != labels) {
      fail("{}: line {}: line {} gives '{}' different labels", path_, row->line, first.line,
           row->cells[table_.key_column]);
    }
  }
  return entry.labels.emplace(std::move(labels));
}

void LabelSheet::check_every_row() {
  if (table_.columns.size() < 2) fail("{}: it has no column besides '{}'", path_, key_name());
  for (const CsvRow& row : table_.rows) {
    if (row.cells[table_.key_column].empty()) fail("{}: line {}: its '{}' is empty", path_, row.line, key_name());
    labels_of(entries_.at(normalized_key(row)));
  }
}

const Circumstances* LabelSheet::labels_for_path(const std::string& path) {
  const Circumstances* labels = nullptr;
  std::size_t labels_line = 0;
  for (std::size_t start = 0; start < path.size(); ++start) {
    if (start > 0 && path[start - 1] != '/') continue;
    const auto found = entries_.find(path.substr(start));
    if (found == entries_.end()) continue;
    Entry& entry = found->second;
    const std::size_t line = entry.rows.front()->line;
    if (entry.matched && entry.matched_path != path) {
      fail("{}: line {}: '{}' matches both {} and {}; give more of the path", path_, line, found->first,
           entry.matched_path, path);
    }
    if (labels != nullptr && *labels != labels_of(entry))
      fail("{}: line {}: line {} gives {} different labels", path_, std::max(line, labels_line),
           std::min(line, labels_line), path);
    entry.matched = true;
    entry.matched_path = path;
    labels = &labels_of(entry);
    labels_line = line;
  }
  return labels;
}

const Circumstances* LabelSheet::labels_for_key(const std::string& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  found->second.matched = true;
  return &labels_of(found->second);
}

const Circumstances* LabelSheet::labels_for(const CaseSummary& stored) {
  if (key_name() == "id") return labels_for_key(stored.id);
  if (key_name() == "file") return labels_for_path(stored.circumstances.path);
  const auto host = stored.circumstances.labels.find("host");
  return host != stored.circumstances.labels.end() ? labels_for_key(host->second) : nullptr;
}

void LabelSheet::report_unmatched(std::string_view subject, Warnings& warnings) const {
  std::vector<const CsvRow*> rows;
  for (const auto& [key, entry] : entries_) {
    if (!entry.matched) rows.insert(rows.end(), entry.rows.begin(), entry.rows.end());
  }
  if (rows.empty()) return;
  std::ranges::sort(rows, {}, &CsvRow::line);
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const CsvRow* row : rows)
    lines.push_back(fmt::format("line {} ('{}')", row->line, row->cells[table_.key_column]));
  warnings.push_back(
      fmt::format("{}: no {} matches {}: {}", path_, subject, counted(rows.size(), "row"), list_in_words(lines, 2)));
}

}  // namespace inquest
