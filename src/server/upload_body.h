#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/http/exchange.h"

namespace inquest {

/// A request's body as it was sent. A wrong size or Content-Encoding causes a Refusal.
std::string read_body(const Request& request, std::size_t limit);
/// Undoes the request's Content-Encoding, if it has one.
std::string decoded_body(const Request& request, std::string body, std::size_t limit);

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
