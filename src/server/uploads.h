#pragma once

#include "server/metrics.h"
#include "server/places.h"
#include "server/store_pool.h"

namespace inquest {

/// Takes JSON Lines in. A 200 says that each line is either durable or listed as one that can never be stored.
class Uploads {
 public:
  enum class Takes : std::uint8_t { cases_and_host_reports, host_reports };

  /// At most `jobs` bodies are inflated and parsed at once.
  Uploads(StorePool& store, Metrics& metrics, std::size_t largest_body, int jobs);

  Reply receive(const Request& request, Takes takes);

 private:
  StorePool& store_;
  Metrics& metrics_;
  std::size_t largest_body_;
  Places parsing_;
};

}  // namespace inquest
