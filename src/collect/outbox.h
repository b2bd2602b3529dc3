#pragma once

#include <string>
#include <vector>

#include "collect/directory.h"
#include "model/records.h"

namespace inquest {

/// A crash as the sandboxed child returns it. Both lines come from `format_line`.
struct SerializedCase {
  std::string id;
  std::string cluster;
  std::string mechanism;
  Time time = 0;
  std::string line;
  /// The fallback case, which is all that an overflow counter stores.
  std::string fallback_line;
};

/// The start of an overflow counter's file. The fallback line of its first crash follows.
struct OverflowCounter {
  /// The bytes "inquest1". A new layout needs a new value.
  std::uint64_t format = 0x3174736575716e69;
  std::int64_t crashes = 0;
  std::int64_t sent = 0;
  Time last_time = 0;
};

/// The records that wait to be sent, one in each file. Past the quota, each cluster's crashes go to an overflow
/// counter.
class Outbox {
 public:
  Outbox(const Directory& spool, std::uint64_t quota) : directory_(spool.subdirectory("outbox")), quota_(quota) {}

  /// The crash is on disk when this returns. True if it was kept whole, and false if it was only counted.
  bool add(const SerializedCase& crash) const;
  void add(const HostReport& report) const;

  /// Closes the overflow counters to further crashes, and returns the names of the files to send, oldest first.
  std::vector<std::string> seal() const;
  static bool is_sealed_counter(const std::string& name) { return name.ends_with(".counted"); }

  const Directory& directory() const { return directory_; }

 private:
  void count(const std::string& name, const SerializedCase& crash) const;

  Directory directory_;
  std::uint64_t quota_;
};

}  // namespace inquest
