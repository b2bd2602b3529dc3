#pragma once

#include <string>
#include <vector>

#include "app/cases/analyser.h"

namespace inquest {

/// docs/collect.md describes each setting.
struct CollectSettings {
  std::string spool;
  std::string server;
  std::string token_file;
  std::string ca_file;
  std::string proxy;
  /// Each is KEY=VALUE.
  std::vector<std::string> labels;
  std::vector<std::string> watched;
  /// Each is "journal", "kernel", a folder of journal files, or a log file.
  std::vector<std::string> followed;
  std::string user = "nobody";
  AnalysisOptions analysis;
  int spool_quota_mib = 256;
  int core_quota_mib = 4096;
  int cache_quota_mib = 2048;
  int cores_per_cluster = 3;
  int analysers = 2;
  int cpu_percent = 10;
  int timeout_seconds = 300;
  int retry_seconds = 10;
  int report_seconds = 3600;
};

}  // namespace inquest
