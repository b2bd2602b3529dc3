#pragma once

#include <string>

#include "collect/arrival.h"
#include "collect/kept_cores.h"
#include "collect/process_files.h"
#include "model/results.h"

namespace inquest {

struct Parsed {
  SerializedCase crash;
  /// Whether the draft holds all of the core.
  bool has_core = false;
  Warnings warnings;
};

struct ParserJob {
  const CollectSettings& settings;
  const ProcessFiles& files;
  /// These beat what the dump says; and the settings' labels beat them.
  Labels facts;
  /// Null if no copy of the core is to be made.
  const CoreDraft* draft = nullptr;
  /// If set, the crash is only identified, and this says why.
  std::string refusal;
};

/// Analyses the dump, or only identifies it, with the rights of this process.
Parsed read_arrival(Arrival& arrival, const ParserJob& job, const AnalysisOptions& analysis);

}  // namespace inquest
