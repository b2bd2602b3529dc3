#pragma once

#include <cstdint>

#include "collect/sender.h"
#include "collect/settings.h"

namespace inquest {

enum class Effort : std::uint8_t {
  /// One attempt, unless another collector is sending or the backoff from an earlier failure has not ended.
  if_due,
  /// Attempts at once, and retries for `retry_seconds`.
  persistent
};

/// Sends the outbox, from a child that runs as the spool's owner. A file is deleted once the server acknowledges it.
Forwarded forward(const Directory& spool, const Outbox& outbox, const CollectSettings& settings, Effort effort);

}  // namespace inquest
