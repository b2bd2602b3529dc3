#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/http/exchange.h"

namespace inquest {

/// An upload's text. A wrong format or size causes a Refusal.
class UploadBody {
 public:
  /// Reads the body. `limit` applies to its size both as sent and inflated.
  UploadBody(const Request& request, std::size_t limit);

  /// Inflates the body if it is compressed. Call this once; the lines are valid while this object lives.
  std::vector<std::string_view> lines();

 private:
  std::size_t limit_;
  std::string bytes_;
};

}  // namespace inquest
