#pragma once

#include <cstdint>

#include "collect/sender.h"
#include "collect/settings.h"

namespace inquest {

enum class Effort : std::uint8_t {
  /// One try, unless another collector is sending or an earlier failure has set a time to wait.
  if_due,
  /// Now, and again until the settings' time for retries is up.
  persistent
};

/// Sends the outbox, from a child with only the rights of the spool's owner. A file goes once it is acknowledged.
Forwarded forward(const Directory& spool, const Outbox& outbox, const CollectSettings& settings, Effort effort);

}  // namespace inquest
