#pragma once

#include "app/cases/analyser.h"
#include "model/results.h"

namespace inquest {

struct GdbRequest {
  std::string dump_or_id;
  std::string store;
  AnalysisOptions analysis;
  /// If empty, gdb; or gdb-multiarch for another CPU's dump.
  std::string program;
  std::vector<std::string> arguments;
};

/// Runs gdb on a dump or a stored case until the user leaves it. `before_start` is called with what the user should
/// know. Returns whether gdb succeeded.
bool open_in_gdb(const GdbRequest& request, const std::function<void(const Warnings&)>& before_start);

}  // namespace inquest
