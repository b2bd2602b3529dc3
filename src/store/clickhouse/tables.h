#pragma once

#include "store/clickhouse/connection.h"
#include "store/store.h"

namespace inquest::clickhouse {

/// Where a store's rows lie.
struct Layout {
  /// Empty for a store on one server.
  std::string cluster;
  /// The HOST:PORT of every server's HTTP interface.
  std::vector<std::string> shards;

  /// The table that holds one server's share.
  std::string local(std::string_view table) const { return std::string(table) + (cluster.empty() ? "" : "_local"); }
};

/// Checks that the store is there, of a known version, and that every shard answers; or else makes it, if allowed.
Layout open_tables(const Connection& connection, StoreAccess access);

/// A connection to each server, for what cannot be sent through one.
std::vector<Connection> shard_connections(const Connection& connection, const Layout& layout);

/// Rows are inserted by position, so one that is written after a newer inquest has changed the tables would be misread.
void check_not_newer(const Connection& connection);

/// It asks every shard, and changes with any write.
std::uint64_t read_revision(const Connection& connection);

}  // namespace inquest::clickhouse
