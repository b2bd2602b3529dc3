#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/access.h"
#include "server/metrics.h"
#include "server/rate_limit.h"

namespace inquest {

/// Reports a failure to the operator. Thread-safe.
using Log = std::function<void(const std::string&)>;

struct Route {
  std::string_view method;
  /// May contain one "{...}" placeholder. The text that it matches is passed to `answer`.
  std::string_view path;
  Role role;
  std::function<Reply(const Request&, const std::string&)> answer;
};

/// Dispatches requests to routes. Every request passes the rate limit and the access checks here, and is counted.
class Router {
 public:
  Router(std::vector<Route> routes, const Access& access, int requests_per_second, Metrics& metrics, Log log);

  Reply answer(const Request& request);

 private:
  Reply dispatch(const Request& request, std::string_view& route_path);

  std::vector<Route> routes_;
  const Access& access_;
  RateLimit rate_limit_;
  Metrics& metrics_;
  Log log_;
};

}  // namespace inquest
