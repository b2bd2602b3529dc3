#pragma once

#include <string>
#include <vector>

#include "collect/directory.h"
#include "model/records.h"

namespace inquest {

/// A crash as the parser gives it. The lines are those of `format_line`.
struct SerializedCase {
  std::string id;
  std::string cluster;
  std::string mechanism;
  Time time = 0;
  std::string line;
  /// Only what a tally keeps.
  std::string brief_line;
};

/// The start of a tally's file; the brief line of its first crash follows.
struct TallyHeader {
  /// It reads "inquest1", and changes with the layout.
  std::uint64_t format = 0x3174736575716e69;
  std::int64_t crashes = 0;
  std::int64_t sent = 0;
  Time last_time = 0;
};

/// What waits to be sent, one file for each record. Past its quota, a cluster's crashes are counted in one small tally.
class Outbox {
 public:
  Outbox(const Directory& spool, std::uint64_t quota) : folder_(spool.subfolder("outbox")), quota_(quota) {}

  /// The crash is on disk when this returns. True if it was kept whole, and false if it was only counted.
  bool add(const SerializedCase& crash) const;
  void add(const HostReport& report) const;

  /// Closes the tallies to further counting, and gives every file's name, oldest first.
  std::vector<std::string> seal() const;
  static bool is_tally(const std::string& name) { return name.ends_with(".counted"); }

  const Directory& folder() const { return folder_; }

 private:
  void count(const std::string& name, const SerializedCase& crash) const;

  Directory folder_;
  std::uint64_t quota_;
};

}  // namespace inquest
