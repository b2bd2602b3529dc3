#pragma once

#include <optional>
#include <string>
#include <vector>

#include <set>
#include "app/labels/path_pattern.h"
#include "model/case.h"
#include "model/results.h"

namespace inquest {

struct LabelOptions {
  /// Each is KEY=VALUE.
  std::vector<std::string> flags;
  std::string csv_path;
  std::string path_pattern;
};

/// New labels replace existing ones. A label named `time` sets the time.
void add_labels(const Labels& labels, Circumstances& circumstances);

/// Decides each input's labels: a flag overrides the CSV, then come the path pattern and the dump.
class Labeller {
 public:
  /// Checks the flags and the CSV at once, so that nothing is stored under the wrong labels.
  Labeller(const LabelOptions& options, const std::vector<std::string>& paths, Warnings& warnings);

  void apply(std::size_t input, Circumstances& circumstances);
  /// Warns of labelled inputs that the CSV or the pattern did not match, and of containers that pass for hosts.
  void report_gaps(Warnings& warnings) const;

 private:
  void read_csv(const std::string& path, Warnings& warnings);

  std::vector<std::string> paths_;
  Circumstances from_flags_;
  std::optional<PathPattern> pattern_;
  /// One for each input, if there is a CSV.
  std::vector<std::optional<Circumstances>> from_csv_;
  std::set<std::string> without_row_;
  std::set<std::string> unmatched_;
  /// For systemd-coredump's files: the hosts that the dumps of each boot were given.
  std::map<std::string, std::set<std::string>> hosts_by_boot_;
};

}  // namespace inquest
