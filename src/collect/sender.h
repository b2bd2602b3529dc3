#pragma once

#include <string>
#include <vector>

#include "collect/outbox.h"
#include "input/inputs.h"
#include "net/http_client.h"

namespace inquest {

struct Forwarded {
  /// Cases and host reports that the server has acknowledged.
  std::size_t sent = 0;
  /// Records that were rejected permanently, and moved to rejected/.
  std::vector<FailedInput> failed;
  /// Why the rest could not be sent.
  std::string problem;
};

/// Stored in the spool, because most collector processes handle only one crash.
struct Backoff {
  double failures = 0;
  double failed_at = 0;
  double wait = 0;

  bool is_due() const;
  Backoff after_failure(double min_wait) const;
};

/// Empties the outbox into a server, batch by batch.
class Sender {
 public:
  Sender(const Directory& spool, const Outbox& outbox, HttpClient client);

  /// Stores the backoff in `lock`. Throws once the next attempt would start after `retry_seconds`.
  void run(const File& lock, Backoff backoff, double retry_seconds);
  const Forwarded& result() const { return result_; }

 private:
  using Names = std::vector<std::string>;

  void send_all();
  void send_batch(Names::iterator& next, Names::iterator end);
  void send_counter(const std::string& name);
  void reject(const std::string& name, const std::string& reason);

  const Directory& spool_;
  const Outbox& outbox_;
  const Directory& directory_;
  HttpClient client_;
  std::size_t batch_bytes_ = 0;
  Forwarded result_;
};

}  // namespace inquest
