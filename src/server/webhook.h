#pragma once

#include <set>
#include <thread>

#include "net/http_client.h"
#include "server/router.h"
#include "server/study_cache.h"
#include "server/webhook_events.h"

namespace inquest {

/// Posts each event to a URL, at least once. The store records which events were
/// delivered, so a restart neither repeats nor loses one.
class Webhook {
 public:
  /// The first time a store is served with a webhook, its existing clusters and hosts are marked as announced.
  Webhook(HttpClient client, std::string page_url, StorePool& store, StudyCache& studies, Metrics& metrics, Log log);

 private:
  void deliver(const WebhookEvent& event);
  void mark_announced(const std::vector<WebhookEvent>& events);
  void watch(const std::stop_token& stop);

  HttpClient client_;
  std::string page_url_;
  StorePool& store_;
  StudyCache& studies_;
  Metrics& metrics_;
  Log log_;
  std::set<std::string> announced_;
  std::jthread thread_;
};

}  // namespace inquest
