#include "server/webhook.h"

#include <algorithm>
#include <condition_variable>

#include "base/text.h"

namespace inquest {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view baseline_subject = "baseline";

}  // namespace

Webhook::Webhook(HttpClient client, std::string page_url, StorePool& store, StudyCache& studies, Metrics& metrics,
                 Log log)
    : client_(std::move(client)),
      page_url_(std::move(page_url)),
      store_(store),
      studies_(studies),
      metrics_(metrics),
      log_(std::move(log)) {
  store_.read([&](Store& cases) { std::ranges::move(cases.announced(), std::inserter(announced_, announced_.end())); });
  if (!announced_.contains(std::string(baseline_subject))) {
    const AnnotatedStudy annotated = studies_.get({}, Freshness::recent);
    std::vector<WebhookEvent> existing = unannounced_events(annotated, announced_, store_, page_url_);
    existing.push_back({.subject = std::string(baseline_subject)});
    mark_announced(existing);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Webhook::mark_announced(const std::vector<WebhookEvent>& events) {
  std::vector<SideRecord> records;
  records.reserve(events.size());
  for (const WebhookEvent& event : events) {
    announced_.insert(event.subject);
    records.emplace_back(Announcement{event.subject});
  }
  store_.write([&](Store& store) { store.add_records(records); });
}

void Webhook::deliver(const WebhookEvent& event) {
  const auto count = [&](std::string_view outcome) {
    metrics_.add(Metric::webhook_events, 1, fmt::format("outcome=\"{}\"", outcome));
  };
  try {
    const HttpResponse response = client_.send({.content_type = "application/json", .body = event.body()});
    // An event whose content the receiver rejects must not block later events.
    const bool rejected = response.status == 400 || response.status == 413 || response.status == 422;
    if (!response.ok() && !rejected) fail("{} answered with status {}", client_.url().origin(), response.status);
    if (rejected)
      log_(fmt::format("webhook: {} was rejected with status {}, and is dropped", event.subject, response.status));
    count(rejected ? "rejected" : "delivered");
  } catch (const Error&) {
    count("failed");
    throw;
  }
  mark_announced({event});
}

void Webhook::watch(const std::stop_token& stop) {
  constexpr std::chrono::seconds poll_interval = 1s;
  constexpr std::chrono::seconds max_backoff = 5min;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  for (auto pause = poll_interval; !sleep.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });) {
    try {
      const AnnotatedStudy annotated = studies_.get({}, Freshness::recent);
      for (const WebhookEvent& event : unannounced_events(annotated, announced_, store_, page_url_)) {
        if (!stop.stop_requested()) deliver(event);
      }
      pause = poll_interval;
    } catch (const Stopping&) {
      return;
    } catch (const std::exception& error) {
      log_(fmt::format("webhook: {}; the delivery will be retried", error.what()));
      pause = std::min(2 * pause, max_backoff);
    }
  }
}

}  // namespace inquest
