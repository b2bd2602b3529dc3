#include "app/labelling.h"

#include <algorithm>
#include <unordered_map>

#include "app/case_choice.h"
#include "base/csv.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_csv_size = 512 << 20;

/// An empty value is no label. Times are put into one spelling.
void set_label(Labels& labels, std::string_view key, std::string_view value) {
  if (key.empty() || value.empty()) return;
  const std::string lower = to_lower(key);
  if (lower == "time") {
    labels[lower] = format_time(parse_time(value));
  } else {
    labels[lower == "host" ? lower : to_valid_utf8(key)] = to_valid_utf8(value);
  }
}

std::string path_ending(std::string written) {
  std::replace(written.begin(), written.end(), '\\', '/');
  if (written.starts_with("../") || written.starts_with('/')) return absolute_path(written);
  while (written.starts_with("./")) written.erase(0, 2);
  return written;
}

}  // namespace

void add_labels(const Labels& labels, Circumstances& circumstances) {
  for (const auto& [key, value] : labels) add_label(circumstances, key, value);
}

Labeller::Labeller(const LabelOptions& options, const std::vector<std::string>& paths, Warnings& warnings)
    : from_flags_(labels_from_flags(options.flags, "--label")) {
  for (const std::string& path : paths) paths_.push_back(to_valid_utf8(absolute_path(path)));
  if (!options.path_pattern.empty()) pattern_.emplace(options.path_pattern);
  if (!options.csv_path.empty()) naming_file(options.csv_path, [&] { read_csv(options.csv_path, warnings); });
}

void Labeller::read_csv(const std::string& path, Warnings& warnings) {
  const CsvTable table = parse_csv(read_file(path, max_csv_size), "file");
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_ending;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    const std::string_view whole = paths_[i];
    for (std::size_t start = 0; start < whole.size(); ++start) {
      if (start == 0 || whole[start - 1] == '/') by_ending[whole.substr(start)].push_back(i);
    }
  }
  from_csv_.resize(paths_.size());
  std::vector<std::string> unused;
  for (const CsvRow& row : table.rows) {
    const std::string& file = row.cells[table.key_column];
    const auto fitting = by_ending.find(path_ending(file));
    if (fitting == by_ending.end()) {
      unused.push_back(fmt::format("line {} ('{}')", row.line, file));
      continue;
    }
    const std::string& first = paths_[fitting->second.front()];
    for (const std::size_t input : fitting->second) {
      if (paths_[input] != first)
        fail("line {}: '{}' fits both {} and {}; give more of the path", row.line, file, first, paths_[input]);
      Labels labels;
      for (std::size_t column = 0; column < table.columns.size(); ++column) {
        if (column != table.key_column)
          naming_file(fmt::format("line {}", row.line),
                      [&] { set_label(labels, table.columns[column], row.cells[column]); });
      }
      if (from_csv_[input].value_or(labels) != labels)
        fail("line {}: an earlier row gives '{}' other labels", row.line, file);
      from_csv_[input] = std::move(labels);
    }
  }
  if (!unused.empty())
    warnings.push_back(
        fmt::format("{}: no input fits {}: {}", path, counted(unused.size(), "row"), list_in_words(unused, 2)));
}

void Labeller::apply(std::size_t input, Circumstances& circumstances) {
  Labels labels;
  if (!from_csv_.empty()) {
    if (!from_csv_[input]) without_row_.push_back(paths_[input]);
    labels.merge(from_csv_[input].value_or(Labels()));
  }
  if (pattern_) {
    const auto matched = pattern_->match(paths_[input]);
    if (!matched) unmatched_.push_back(paths_[input]);
    for (const auto& [key, value] : matched.value_or(Labels())) {
      const bool is_decided = labels.contains(key) || (key == "time" && from_flags_.time);
      if (!is_decided) set_label(labels, key, value);
    }
  }
  add_labels(labels, circumstances);
  merge_circumstances(circumstances, from_flags_);
}

void Labeller::report_gaps(Warnings& warnings) const {
  const auto report = [&](const std::vector<std::string>& paths, std::string_view problem) {
    if (!paths.empty())
      warnings.push_back(fmt::format("{} {}, such as {}", problem, counted(paths.size(), "dump"),
                                     *std::min_element(paths.begin(), paths.end())));
  };
  report(without_row_, "the label file has no row for");
  report(unmatched_, "the path pattern does not fit");
}

}  // namespace inquest
