#pragma once

#include <string>

#include "collect/arrival.h"
#include "collect/kept_cores.h"
#include "collect/process_files.h"
#include "model/results.h"

namespace inquest {

struct AnalysedArrival {
  SerializedCase crash;
  /// Whether the draft holds the whole core, and may be kept.
  bool has_core = false;
  bool is_truncated = false;
  Warnings warnings;
};

struct AnalysisJob {
  const CollectSettings& settings;
  const ProcessFiles& files;
  /// Labels of the host and the process. They override the dump's labels, and the settings' labels override them.
  Labels host_facts;
  /// Null if the core is not to be copied.
  const CoreDraft* draft = nullptr;
  /// If set, the crash is only identified and counted, and this is the reason.
  std::string refusal;
};

/// Analyses the dump, or only identifies it, with the privileges of the calling process.
AnalysedArrival analyse_arrival(Arrival& arrival, const AnalysisJob& job, const AnalysisOptions& analysis);

}  // namespace inquest
