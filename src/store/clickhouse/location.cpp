#include "store/clickhouse/location.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "store/store.h"

namespace inquest::clickhouse {
namespace {

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 100 && !is_digit(name.front()) && std::ranges::all_of(name, is_word_char);
}

int default_port(const Url& server) {
  return server.scheme == "https" ? 8443 : 8123;
}

void read_parameter(std::string_view name, const std::string& value, Location& location) {
  constexpr std::int64_t max_timeout = 86'400;
  if (name == "cluster") {
    location.cluster = value;
  } else if (name == "shards") {
    for (const std::string_view shard : split(value, ',')) location.other_shards.emplace_back(shard);
  } else if (name == "ca") {
    location.http.ca_file = value;
  } else if (name == "timeout") {
    const std::int64_t seconds = parse_integer(value).value_or(0);
    if (seconds < 1 || seconds > max_timeout) fail("`timeout` must be from 1 to {} seconds", with_commas(max_timeout));
    location.http.deadline = std::chrono::seconds(seconds);
  } else {
    fail("the URL's parameters can only be cluster, shards, ca and timeout");
  }
}

}  // namespace

Location parse_location(const std::string& url) {
  Location location{.name = store_name(url), .http = {.deadline = std::chrono::seconds(120)}};
  with_context(location.name, [&] {
    Url& server = location.server = parse_url(url);
    if (server.scheme != "clickhouse" && server.scheme != "clickhouses")
      fail("a store is a file, or clickhouse://HOST:PORT/DATABASE");
    server.scheme = server.scheme == "clickhouses" ? "https" : "http";
    if (server.port == 0) server.port = default_port(server);
    const std::string path = std::exchange(server.path, "");
    if (!path.empty()) location.database = path.substr(1, path.size() - (path.ends_with('/') ? 2 : 1));
    if (!is_plain_name(location.database))
      fail("the URL must end in /DATABASE, a name of letters, digits and underscores");
    const std::string query = std::exchange(server.query, "");
    for (const std::string_view parameter : split(query, '&')) {
      const std::size_t equals = parameter.find('=');
      if (!parameter.empty())
        read_parameter(parameter.substr(0, equals), percent_decoded(parameter.substr(equals + 1)), location);
    }
    if (location.cluster.empty() && !location.other_shards.empty()) fail("`shards` needs `cluster` beside it");
    const char* password = std::getenv("INQUEST_DB_PASSWORD");
    if (server.password.empty() && password != nullptr) server.password = password;
    if (server.user.empty() && !server.password.empty()) server.user = "default";
  });
  return location;
}

Location via_shard(Location location, const std::string& shard) {
  const Url other = with_context(location.name + ": `shards`", [&] { return parse_url("http://" + shard); });
  location.server.host = other.host;
  location.server.port = other.port != 0 ? other.port : default_port(location.server);
  return location;
}

}  // namespace inquest::clickhouse
