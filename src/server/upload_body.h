#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/http/exchange.h"

namespace inquest {

/// An upload's text. Whatever is wrong with its form or its size is a Refusal.
class UploadBody {
 public:
  /// Receives it. `limit` holds for it as sent, and as inflated.
  UploadBody(const Request& request, std::size_t limit);

  /// Inflates it if need be. The lines last as long as this does. Call it once.
  std::vector<std::string_view> lines();

 private:
  std::size_t limit_;
  std::string bytes_;
};

}  // namespace inquest
