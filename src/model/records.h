#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/case.h"

namespace inquest {

/// A host's report that it was up, with the labels that a crash would have had at that time.
struct HostReport {
  std::string host;
  Time time = 0;
  /// Every label except `host` and `time`.
  Labels labels;
};

/// A run of one host's reports that have the same labels.
struct HostSpan {
  std::string host;
  Labels labels;
  /// The times of the first and the last report.
  Time first = 0;
  Time last = 0;
  std::uint64_t reports = 0;
  /// The usual time between the host's reports. Only `host_uptime` sets it.
  Time interval = 0;
};

enum class ClusterStatus : std::uint8_t { open, fixed, ignored };

constexpr std::string_view status_name(ClusterStatus status) {
  return status == ClusterStatus::fixed ? "fixed" : status == ClusterStatus::ignored ? "ignored" : "open";
}

/// What someone wrote on a cluster: a remark, a change of status, or both. Notes are only ever added.
struct ClusterNote {
  std::string cluster;
  Time time = 0;
  /// Orders notes that have the same time.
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

/// An event that the webhook has delivered, and must not deliver again.
struct Announcement {
  std::string subject;
};

/// The user's additions to the built-in list of runtime frames, as `parse_runtime_frame_lines` returns them.
struct RuntimeFrameLines {
  std::vector<std::string> lines;
};

/// What a store holds besides cases.
using SideRecord = std::variant<HostReport, ClusterNote, ClusterMove, Announcement, RuntimeFrameLines>;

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
