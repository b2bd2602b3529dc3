#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <map>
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

/// What someone wrote on a cluster: a remark, or a change of status or assignee. Notes are only ever added.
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
  /// An empty name takes the cluster from its assignee.
  std::optional<std::string> assignee;
};

struct ClusterHistory {
  /// Oldest first.
  std::vector<ClusterNote> notes;
  /// These three come from the latest note that has a status.
  ClusterStatus status = ClusterStatus::open;
  std::optional<Time> status_time;
  std::string build;
  std::string assignee;
};

/// By cluster id, for the clusters that have notes.
using ClusterHistories = std::map<std::string, ClusterHistory>;

/// How many cases went from one cluster to another when they were diagnosed again, merged or split.
struct ClusterMove {
  std::string from;
  std::string to;
  std::int64_t cases = 0;
};

/// Sends some of a cluster's cases, present and future, to another cluster. Rules apply in order of `sequence`.
struct ClusterRule {
  enum class Kind : std::uint8_t {
    /// All cases go to `into`.
    merge,
    /// Each case goes back to the cluster that its diagnosis gives.
    unmerge,
    /// One cluster for each caller of the site, program or message.
    by_caller,
    by_program,
    by_message,
    /// The cases that have `text` in a function's name or in their message get a cluster of their own.
    by_text,
  };
  static constexpr std::array<std::string_view, 6> kind_names = {"merge",      "unmerge",    "by-caller",
                                                                 "by-program", "by-message", "by-text"};

  /// 0 for a merge that the store made itself, to keep a known bug in the cluster that an older inquest gave it.
  std::int64_t sequence = 0;
  Kind kind = Kind::merge;
  std::string cluster;
  ClusterName into;
  std::string text;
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
using SideRecord = std::variant<HostReport, ClusterNote, ClusterMove, Announcement, RuntimeFrameLines, ClusterRule>;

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
