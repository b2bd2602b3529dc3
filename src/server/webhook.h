#pragma once

#include <set>
#include <thread>

#include "net/http_client.h"
#include "server/router.h"
#include "server/study_cache.h"

namespace inquest {

/// Posts each new cluster and each new suspect host to a URL, at least once. The store records which events were
/// delivered, so a restart neither repeats nor loses one.
class Webhook {
 public:
  /// The first time a store is served with a webhook, its existing clusters and hosts are marked as announced.
  Webhook(HttpClient client, StorePool& store, StudyCache& studies, Metrics& metrics, Log log);

 private:
  struct Event {
    std::string subject;
    std::string body;
  };

  std::vector<Event> pending_events();
  void deliver(const Event& event);
  void mark_announced(const std::vector<Event>& events);
  void watch(const std::stop_token& stop);

  HttpClient client_;
  StorePool& store_;
  StudyCache& studies_;
  Metrics& metrics_;
  Log log_;
  std::set<std::string> announced_;
  std::jthread thread_;
};

}  // namespace inquest
