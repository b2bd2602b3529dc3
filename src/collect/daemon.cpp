#include "collect/daemon.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "app/study/fleet_reports.h"
#include "collect/core_route.h"
#include "collect/follow.h"
#include "collect/watch.h"

namespace inquest {
namespace {

constexpr std::chrono::seconds scan_interval(2);

/// Reports the host at intervals, and at once when the route of its cores changes.
class HostReporter {
 public:
  HostReporter(const Collector& collector, const CollectSettings& settings)
      : collector_(collector), settings_(settings) {}

  void report_if_due(Warnings& messages) {
    const auto now = std::chrono::steady_clock::now();
    if (const CoreRoute route = current_core_route(settings_); route != route_) {
      const bool is_as_intended = route_.name.empty() && route.name != no_core_route;
      if (!is_as_intended && !(route.brings_cores() && route_.brings_cores())) messages.push_back(route.describe());
      route_ = route;
      next_report_ = now;
    }
    if (settings_.report_seconds == 0 || now < next_report_) return;
    collector_.report_host({{std::string(core_route_label), route_.name}});
    next_report_ = now + std::chrono::seconds(settings_.report_seconds);
  }

 private:
  const Collector& collector_;
  const CollectSettings& settings_;
  CoreRoute route_;
  std::chrono::steady_clock::time_point next_report_;
};

void add_messages(const Scanned& scanned, Warnings& messages) {
  for (const Collected& crash : scanned.crashes) messages.push_back(fmt::format("{}: {}", crash.id, crash.mechanism));
  for (const FailedInput& failure : scanned.failed) messages.push_back(failure.path + ": " + failure.error);
  if (!scanned.waiting.empty()) messages.push_back(describe_waiting(scanned.waiting));
}

}  // namespace

void run_daemon(const Collector& collector, const CollectSettings& settings,
                const std::function<void(const std::string&)>& log) {
  Warnings previous_messages;
  HostReporter reporter(collector, settings);
  for (LogFollower follower(collector, settings, true);; std::this_thread::sleep_for(scan_interval)) {
    Warnings messages;
    try {
      reporter.report_if_due(messages);
      Scanned scanned = scan_watched(collector, settings, messages);
      follower.collect_new(scanned, messages);
      add_messages(scanned, messages);
    } catch (const Error& error) {
      messages.emplace_back(error.what());
    }
    const Forwarded forwarded = collector.send(Effort::if_due);
    if (!forwarded.problem.empty()) messages.push_back(forwarded.problem);
    for (const FailedInput& failure : forwarded.failed) messages.push_back(failure.path + ": " + failure.error);
    // A persistent error is logged once, not in every round.
    if (messages != previous_messages) std::ranges::for_each(messages, log);
    previous_messages = std::move(messages);
  }
}

}  // namespace inquest
