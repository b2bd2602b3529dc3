#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace inquest {

enum class Metric : std::uint8_t {
  requests,
  request_seconds,
  cases_received,
  host_reports_received,
  webhook_events,
  studies,
  study_seconds,
  store_up,
  cases,
  clusters,
  suspect_hosts,
};

/// Counters and gauges for Prometheus. `labels` is the text between the braces, and never comes from a client.
class Metrics {
 public:
  void add(Metric metric, double amount, const std::string& labels = {});
  void set(Metric metric, double value);
  /// In Prometheus's text exposition format.
  std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::map<Metric, std::map<std::string, double>> values_;
};

}  // namespace inquest
