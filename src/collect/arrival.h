#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "collect/settings.h"
#include "model/case.h"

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

/// Adds the time, the host's `facts` and the settings' labels to a case.
void add_circumstances(Case& crash, const Arrival& arrival, Labels facts, const CollectSettings& settings);

}  // namespace inquest
