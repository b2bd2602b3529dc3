#pragma once

#include <string>
#include <vector>

#include "collect/forwarder.h"
#include "collect/sandbox.h"
#include "model/results.h"

namespace inquest {

struct Collected {
  std::string id;
  std::string cluster;
  std::string mechanism;
  /// False if the crash was counted without a diagnosis.
  bool analysed = true;
  /// False if the spool was full, so that the crash was only added to an overflow counter.
  bool whole = true;
  /// The path of its core, if that was kept.
  std::string core;
};

/// The dump itself is at fault, so trying it again would not help.
class BadDump : public Error {
 public:
  using Error::Error;
};

/// A watched dump must wait, because the collector is busy or the program has used up its share.
class NotItsTurn : public Error {
 public:
  using Error::Error;
};

/// A watched dump must wait, because it is truncated and its writer may not have finished.
class Unfinished : public Error {
 public:
  using Error::Error;
};

/// Collects crashes into one host's spool, and sends them. Any number of processes may use one spool at once.
class Collector {
 public:
  explicit Collector(const CollectSettings& settings);

  /// When this returns, the crash is on disk.
  Collected collect(Arrival arrival, Warnings& warnings) const;
  /// The same for a case that is already made.
  Collected spool_case(const SerializedCase& crash, Warnings& warnings) const;
  void report_host(Labels more = {}) const;
  /// Never throws: what could not be sent stays in the spool.
  Forwarded send(Effort effort) const;
  std::size_t files_waiting() const { return outbox_.directory().list().size(); }

  const Directory& spool() const { return spool_; }

 private:
  const CollectSettings& settings_;
  Directory spool_;
  Outbox outbox_;
};

}  // namespace inquest
