#pragma once

#include <string>
#include <vector>

#include "net/http_client.h"

namespace inquest::clickhouse {

/// What a clickhouse:// or clickhouses:// URL says.
struct Location {
  /// The store's name in messages.
  std::string name;
  /// The HTTP interface, with the user and the password.
  Url server;
  HttpOptions http;
  std::string database;
  /// The cluster to spread a new store over, and the HOST:PORT of each of its other servers.
  std::string cluster;
  std::vector<std::string> other_shards;
};

Location parse_location(const std::string& url);

/// The same store, reached through the server at HOST:PORT.
Location via_shard(Location location, const std::string& shard);

}  // namespace inquest::clickhouse
