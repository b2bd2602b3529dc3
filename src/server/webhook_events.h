#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>
#include "model/annotated_study.h"
#include "server/store_pool.h"

namespace inquest {

struct WebhookEvent {
  /// It is the same whenever the event is found.
  std::string subject;
  /// It may read the store, so it is called only when the event is sent.
  std::function<std::string()> body;
};

/// The suspect hosts, the clusters that are back again and the new clusters that have not been announced. The
/// events refer to the study.
std::vector<WebhookEvent> unannounced_events(const AnnotatedStudy& annotated, const std::set<std::string>& announced,
                                             StorePool& store, const std::string& page_url);

}  // namespace inquest
