#include "app/labels/labelling.h"

#include <algorithm>
#include <unordered_map>

#include "app/cases/case_choice.h"
#include "app/labels/label_sheet.h"
#include "base/text.h"
#include "base/unicode.h"
#include "input/inputs.h"

namespace inquest {

void add_labels(const Labels& labels, Circumstances& circumstances) {
  for (const auto& [key, value] : labels) add_label(circumstances, key, value);
}

Labeller::Labeller(const LabelOptions& options, const std::vector<std::string>& paths, Warnings& warnings)
    : from_flags_(labels_from_flags(options.flags, "--label")) {
  for (const std::string& path : paths) paths_.push_back(to_valid_utf8(absolute_path(path)));
  if (!options.path_pattern.empty()) pattern_.emplace(options.path_pattern);
  if (!options.csv_path.empty()) with_context(options.csv_path, [&] { read_csv(options.csv_path, warnings); });
}

void Labeller::read_csv(const std::string& path, Warnings& warnings) {
  const CsvTable table = read_label_table(path, {"file"}, warnings);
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
    const auto fitting = by_ending.find(as_path_ending(file));
    if (fitting == by_ending.end()) {
      unused.push_back(fmt::format("line {} ('{}')", row.line, file));
      continue;
    }
    const std::string& first = paths_[fitting->second.front()];
    for (const std::size_t input : fitting->second) {
      if (paths_[input] != first)
        fail("line {}: '{}' fits both {} and {}; give more of the path", row.line, file, first, paths_[input]);
      Circumstances labels = with_context(fmt::format("line {}", row.line), [&] { return labels_in_row(table, row); });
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
  Circumstances stronger;
  if (!from_csv_.empty()) {
    if (!from_csv_[input]) without_row_.push_back(paths_[input]);
    stronger = from_csv_[input].value_or(Circumstances());
  }
  merge_circumstances(stronger, from_flags_);
  if (pattern_) {
    const auto matched = pattern_->match(paths_[input]);
    if (!matched) unmatched_.push_back(paths_[input]);
    for (const auto& [key, value] : matched.value_or(Labels())) {
      // A time that is overruled need not be readable.
      if (!stronger.time || to_lower(key) != "time") add_label(circumstances, key, value);
    }
  }
  merge_circumstances(circumstances, stronger);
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
