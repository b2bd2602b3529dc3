#include "server/metrics.h"

#include <fmt/core.h>

#include <array>

namespace inquest {
namespace {

struct Description {
  std::string_view name;
  std::string_view help;
};

/// In the order of `Metric`. A name that ends in _total is a counter; the others are gauges.
constexpr auto descriptions = std::to_array<Description>({
    {"http_requests_total", "Requests answered, by route and status."},
    {"http_request_seconds_total", "Time spent on requests, by route."},
    {"cases_received_total", "Uploaded cases, by outcome."},
    {"host_reports_received_total", "Uploaded host reports, by outcome."},
    {"webhook_events_total", "Attempts to deliver an event to the webhook, by outcome."},
    {"studies_total", "Studies of the store that were run."},
    {"study_seconds_total", "Time spent on studies."},
    {"store_up", "Whether the store answered during this scrape."},
    {"cases", "Cases in the store, as of the last study."},
    {"clusters", "Clusters in the store, as of the last study."},
    {"suspect_hosts", "Suspect hosts, as of the last study."},
});

}  // namespace

void Metrics::add(Metric metric, double amount, const std::string& labels) {
  const std::scoped_lock lock(mutex_);
  values_[metric][labels] += amount;
}

void Metrics::set(Metric metric, double value) {
  const std::scoped_lock lock(mutex_);
  values_[metric][""] = value;
}

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text;
  for (const auto& [metric, series] : values_) {
    const auto& [name, help] = descriptions.at(static_cast<std::size_t>(metric));
    text += fmt::format("# HELP inquest_{0} {1}\n# TYPE inquest_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : series)
      text += fmt::format("inquest_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }
  return text;
}

}  // namespace inquest
