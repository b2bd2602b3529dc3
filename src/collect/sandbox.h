#pragma once

#include <tuple>

#include "collect/analyse_arrival.h"
#include "collect/analyse_log.h"
#include "collect/analyse_upload.h"

namespace inquest {

inline auto message_fields(SerializedCase& v) {
  return std::tie(v.id, v.cluster, v.mechanism, v.time, v.line, v.fallback_line);
}
inline auto message_fields(UploadedDump& v) {
  return std::tie(v.content_type, v.body, v.labels);
}

/// Runs `analyse_arrival` in a child with no privileges. The parent closes the dump as soon as the child has started.
/// The child's cache is a folder of the spool.
AnalysedArrival analyse_in_sandbox(Arrival& arrival, const AnalysisJob& job, const Directory& spool);

/// The same for `analyse_log`.
AnalysedLog analyse_log_in_sandbox(const LogChunk& chunk, const CollectSettings& settings);

/// The same for `analyse_upload`. The child's cache is the folder `cache`, if that is open.
SerializedCase analyse_upload_in_sandbox(const UploadedDump& upload, const CollectSettings& settings,
                                         const File& cache);

}  // namespace inquest
