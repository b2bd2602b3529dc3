#pragma once

#include <string>

#include "app/cases/analyser.h"
#include "model/results.h"
#include "store/id_lookup.h"

namespace inquest {

struct ShowRequest {
  /// The path of a dump. If there is no such file, the start of a stored case's id.
  std::string dump_or_id;
  std::string store;
  AnalysisOptions analysis;
  /// For a log: which crash, counted from 1. 0 is the last.
  int crash_number = 0;
  bool wants_source = true;
  /// Where else to look for source files.
  std::vector<std::string> source_folders;
};

struct ShownCase {
  Case shown;
  std::optional<SourceExcerpt> source;
};

ShownCase show_case(const ShowRequest& request, Warnings& warnings);

/// The stored case whose id starts with this text; nothing if the text is the path of a file.
std::optional<Case> load_unless_file(const std::string& dump_or_id, const std::string& store);

}  // namespace inquest
