#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/case.h"

namespace inquest {

/// A host's word that it was up, with the labels that a crash would have had then.
struct HostReport {
  std::string host;
  Time time = 0;
  /// All but `host` and `time`.
  Labels labels;
};

/// A run of one host's reports that have the same labels, each within a day of the one before.
struct HostSpan {
  std::string host;
  Labels labels;
  /// The times of the first and the last report.
  Time first = 0;
  Time last = 0;
  std::uint64_t reports = 0;
};

enum class ClusterStatus : std::uint8_t { open, fixed, ignored };

constexpr std::string_view status_name(ClusterStatus status) {
  return status == ClusterStatus::fixed ? "fixed" : status == ClusterStatus::ignored ? "ignored" : "open";
}

/// What someone wrote on a cluster: a remark, a change of status, or both. Notes are only ever added.
struct ClusterNote {
  std::string cluster;
  Time time = 0;
  /// Orders the notes of one second.
  std::int64_t sequence = 0;
  std::string author;
  std::string text;
  std::optional<ClusterStatus> status;
  /// The build that has the fix.
  std::string build;
};

struct ClusterHistory {
  /// Oldest first.
  std::vector<ClusterNote> notes;
  /// These three come from the latest note that has a status.
  ClusterStatus status = ClusterStatus::open;
  std::optional<Time> status_time;
  std::string build;
};

/// How many cases went from one cluster to another when they were diagnosed again.
struct ClusterMove {
  std::string from;
  std::string to;
  std::int64_t cases = 0;
};

/// Something that a webhook has told of, and must not tell of again.
struct Announcement {
  std::string subject;
};

/// What a store holds besides cases.
using SideRecord = std::variant<HostReport, ClusterNote, ClusterMove, Announcement>;

/// A case as a list shows it.
struct CaseSummary {
  std::string id;
  std::string cluster;
  std::string mechanism;
  std::string site;
  std::string program;
  std::string signal;
  std::string message;
  /// The host is among its labels.
  Circumstances circumstances;
};

}  // namespace inquest
