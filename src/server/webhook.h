#pragma once

#include <set>
#include <thread>

#include "net/http_client.h"
#include "server/router.h"
#include "server/study_cache.h"

namespace inquest {

/// Tells a URL of each new cluster and each new suspect host, at least once. What has been told is kept in the store,
/// so a restart neither repeats nor loses an event.
class Webhook {
 public:
  /// The first time that a store has a webhook, all that it already holds counts as told.
  Webhook(HttpClient client, StorePool& store, StudyCache& studies, Metrics& metrics, Log log);

 private:
  struct Event {
    std::string subject;
    std::string body;
  };

  std::vector<Event> untold_events();
  void deliver(const Event& event);
  void mark_told(const std::vector<Event>& events);
  void watch(const std::stop_token& stop);

  HttpClient client_;
  StorePool& store_;
  StudyCache& studies_;
  Metrics& metrics_;
  Log log_;
  std::set<std::string> told_;
  std::jthread thread_;
};

}  // namespace inquest
