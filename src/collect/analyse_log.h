#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collect/outbox.h"
#include "collect/settings.h"
#include "model/results.h"

namespace inquest {

/// The new lines of a followed log.
struct LogChunk {
  std::string_view text;
  std::string path;
  std::uint64_t lines_before = 0;
};

struct AnalysedLog {
  std::vector<SerializedCase> crashes;
  Warnings warnings;
  bool ends_within_report = false;
};

/// Makes the chunk's cases, with the privileges of the calling process.
AnalysedLog analyse_log(const LogChunk& chunk, Labels host_facts, const CollectSettings& settings,
                        const AnalysisOptions& analysis);

}  // namespace inquest
