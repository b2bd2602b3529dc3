#pragma once

#include <cstdint>

#include "collect/outbox.h"
#include "collect/settings.h"
#include "model/results.h"

namespace inquest {

enum class Effort : std::uint8_t {
  /// One try, unless another collector is sending or an earlier failure has set a time to wait.
  if_due,
  /// Now, and again until the settings' time for retries is up.
  persistent
};

struct Forwarded {
  /// Cases and host reports that the server has acknowledged.
  std::size_t sent = 0;
  /// Records that it will never take, which were set aside.
  std::vector<FailedInput> failed;
  /// Why the rest could not be sent.
  std::string problem;
};

/// Sends the outbox, from a child with only the rights of the spool's owner. A file goes once it is acknowledged.
Forwarded forward(const Folder& spool, const Outbox& outbox, const CollectSettings& settings, Effort effort);

}  // namespace inquest
