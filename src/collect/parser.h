#pragma once

#include <string>

#include "collect/kept_cores.h"
#include "collect/process_files.h"

namespace inquest {

/// A dump that has come in, and what was known of it before any of it was read.
struct Arrival {
  File dump;
  /// Set for a file in a watched folder.
  std::string path;
  /// The dying process, where the kernel named it; else 0.
  ThreadId pid = 0;
  /// Set where the kernel gave it.
  std::optional<Time> time;
  /// It ran with more rights than its user, so none of its memory may be kept.
  bool is_privileged = false;
};

struct Parsed {
  Measured crash;
  /// Whether the draft holds all of the core.
  bool has_core = false;
  std::vector<std::string> warnings;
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

/// Reads the dump in a child that has no privileges. The dump's descriptor is closed here as soon as the child has it.
Parsed parse_in_child(Arrival& arrival, const ParserJob& job);

/// Adds the host's facts, the time and the settings' labels to a case.
void add_circumstances(Case& crash, const Arrival& arrival, const ParserJob& job);

}  // namespace inquest
