#pragma once

#include <map>
#include <span>
#include <string>

#include "base/error.h"
#include "net/http_client.h"

namespace inquest {

/// The server is unreachable, or refuses uploads for now.
class TryLater : public Error {
 public:
  TryLater(const std::string& reason, double wait, bool misconfigured)
      : Error(reason), seconds(wait), is_misconfigured(misconfigured) {}

  /// The wait that the server asked for, or 0.
  double seconds;
  /// The settings are wrong, so an immediate retry is pointless.
  bool is_misconfigured;
};

/// Returns the lines that the server rejected permanently, by index, with the reasons. All other lines are stored.
std::map<std::size_t, std::string> upload(const HttpClient& client, std::span<const std::string> lines);

}  // namespace inquest
