#include "app/labels/labelling.h"

#include <algorithm>

#include "app/cases/case_choice.h"
#include "app/labels/label_sheet.h"
#include "base/text.h"
#include "base/unicode.h"
#include "input/inputs.h"
#include "input/systemd_coredump.h"

namespace inquest {

void add_labels(const Labels& labels, Circumstances& circumstances) {
  for (const auto& [key, value] : labels) add_label(circumstances, key, value);
}

Labeller::Labeller(const LabelOptions& options, const std::vector<std::string>& paths, Warnings& warnings)
    : from_flags_(labels_from_flags(options.flags, "--label")) {
  for (const std::string& path : paths) paths_.push_back(to_valid_utf8(absolute_path(path)));
  if (!options.path_pattern.empty()) pattern_.emplace(options.path_pattern);
  if (!options.csv_path.empty()) read_csv(options.csv_path, warnings);
}

void Labeller::read_csv(const std::string& path, Warnings& warnings) {
  LabelSheet sheet(path, {"file"}, warnings);
  from_csv_.reserve(paths_.size());
  for (const std::string& input : paths_) {
    const Circumstances* labels = sheet.labels_for_path(input);
    from_csv_.push_back(labels != nullptr ? std::optional(*labels) : std::nullopt);
  }
  sheet.report_unmatched("input", warnings);
}

void Labeller::apply(std::size_t input, Circumstances& circumstances) {
  Circumstances overrides;
  if (!from_csv_.empty()) {
    if (!from_csv_[input]) without_row_.insert(paths_[input]);
    overrides = from_csv_[input].value_or(Circumstances());
  }
  merge_circumstances(overrides, from_flags_);
  if (pattern_) {
    const auto matched = pattern_->match(paths_[input]);
    if (!matched) unmatched_.insert(paths_[input]);
    for (const auto& [key, value] : matched.value_or(Labels())) {
      // A time that is overridden need not be valid.
      if (!overrides.time || to_lower(key) != "time") add_label(circumstances, key, value);
    }
  }
  merge_circumstances(circumstances, overrides);
  const auto host = circumstances.labels.find("host");
  if (const std::string boot = boot_id_in(paths_[input]); !boot.empty() && host != circumstances.labels.end())
    hosts_by_boot_[boot].insert(host->second);
}

void Labeller::report_gaps(Warnings& warnings) const {
  const auto report = [&](const std::set<std::string>& paths, std::string_view problem) {
    if (!paths.empty())
      warnings.push_back(fmt::format("{} {}, such as {}", problem, counted(paths.size(), "dump"), *paths.begin()));
  };
  report(without_row_, "the label file has no row for");
  report(unmatched_, "the path pattern does not match");
  const auto mixed = std::ranges::find_if(hosts_by_boot_, [](const auto& boot) { return boot.second.size() > 1; });
  if (mixed == hosts_by_boot_.end()) return;
  warnings.push_back(fmt::format(
      "dumps from one boot of one machine have the hosts {}, so some of those are containers; name the machine with "
      "--label host=NAME or --path-pattern",
      list_in_words({mixed->second.begin(), mixed->second.end()}, 3)));
}

}  // namespace inquest
