#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collect/log_sources.h"
#include "collect/watch.h"

namespace inquest {

/// Collects the crashes in the logs of --follow. The spool records how far each log has been read.
class LogFollower {
 public:
  /// A daemon keeps its logs open, and may wait a round for the rest of a report.
  LogFollower(const Collector& collector, const CollectSettings& settings, bool is_daemon);

  /// Adds the crashes that have been logged since the last call to `result`.
  void collect_new(Scanned& result, Warnings& warnings);

 private:
  struct Followed {
    std::string name;
    /// Null before the first round, and after an error.
    std::unique_ptr<LogSource> source;
    /// Text whose crashes are not yet in the spool, and the number of lines before it.
    std::string pending;
    std::uint64_t lines_before = 0;
    int rounds_waited = 0;
  };

  void open(Followed& log) const;
  /// Returns whether more text may be waiting.
  bool collect_from(Followed& log, Scanned& result, Warnings& warnings) const;

  const Collector& collector_;
  const CollectSettings& settings_;
  bool is_daemon_;
  std::vector<Followed> logs_;
};

}  // namespace inquest
