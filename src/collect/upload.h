#pragma once

#include <map>
#include <span>
#include <string>

#include "base/error.h"
#include "net/http_client.h"

namespace inquest {

/// The server is away, or will not take anything just now.
class TryLater : public Error {
 public:
  TryLater(const std::string& reason, double wait, bool hopeless)
      : Error(reason), seconds(wait), needs_repair(hopeless) {}

  /// The wait that the server asked for, or 0.
  double seconds;
  /// The settings are wrong, so that trying again soon is pointless.
  bool needs_repair;
};

/// When this returns, every line is stored but those that it gives, by index, with why they will never be.
std::map<std::size_t, std::string> upload(const HttpClient& client, std::span<const std::string> lines);

}  // namespace inquest
