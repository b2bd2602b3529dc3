#pragma once

#include <functional>
#include <string>

#include "collect/settings.h"
#include "server/access.h"
#include "server/router.h"

namespace inquest {

struct ServerSettings {
  std::string store;
  std::string listen = "127.0.0.1:8470";
  AccessSettings access;
  /// Both or neither.
  std::string tls_certificate;
  std::string tls_key;
  int max_body_mib = 32;
  /// For each client address; 0 means no limit.
  int requests_per_second = 200;
  int timeout_seconds = 15;
  int jobs = 1;
  std::string fleet_file;
  /// The label that names the physical machine, if `host` does not.
  std::string machine;
  /// The address of the page, for links.
  std::string public_url;
  std::string webhook;
  std::string webhook_ca_file;
  /// For uploaded dumps. Only `analysis`, `user` and `timeout_seconds` apply.
  CollectSettings dumps{.timeout_seconds = 60};
};

/// Serves until SIGINT or SIGTERM. `ready` is called with the server's URL once it accepts requests.
void serve(const ServerSettings& settings, const std::function<void(const std::string&)>& ready, const Log& log);

}  // namespace inquest
