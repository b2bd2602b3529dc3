#pragma once

#include "app/cases/analyser.h"

namespace inquest {

/// A dump or a stored case, as a plain core that gdb can read.
struct GdbCore {
  Case analysed;
  /// The core is this unnamed file, unless the dump was a plain core already.
  File copy;
  std::string path;
  /// It was written from a case or a minidump. Its first thread then stands at the fault, and it lacks the loader's
  /// list of libraries.
  bool is_rebuilt = false;
};

GdbCore core_for_gdb(const std::string& dump_or_id, const std::string& store, Analyser& analyser);

}  // namespace inquest
