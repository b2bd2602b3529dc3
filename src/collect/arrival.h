#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "collect/privileged_dump.h"
#include "collect/settings.h"
#include "model/case.h"

namespace inquest {

/// An incoming dump, and what is known about it before it is read.
struct Arrival {
  File dump;
  /// Set for a file in a watched folder.
  std::string path;
  /// The dying process, if the kernel gave its id; otherwise 0.
  ThreadId pid = 0;
  /// Set if the kernel gave it.
  std::optional<Time> time;
  DumpMode dump_mode = DumpMode::unknown;
  /// For a watched file: it changed so recently that a missing end may still come.
  bool may_grow = false;
};

/// Adds the time, the host's `facts` and the settings' labels to a case.
void add_circumstances(Case& crash, const Arrival& arrival, Labels facts, const CollectSettings& settings);

}  // namespace inquest
