#pragma once

#include <string>

#include "app/cases/analyser.h"
#include "collect/outbox.h"

namespace inquest {

/// A request that brings one dump to the server.
struct UploadedDump {
  std::string content_type;
  /// The dump, or a form that holds it, as Crashpad's and Breakpad's clients send.
  std::string body;
  /// The URL's parameters.
  Labels labels;
};

/// Analyses the dump with the privileges of the calling process. The form's text fields become labels too.
SerializedCase analyse_upload(const UploadedDump& upload, const AnalysisOptions& analysis);

}  // namespace inquest
