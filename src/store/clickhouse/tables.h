#pragma once

#include "store/clickhouse/connection.h"
#include "store/store.h"

namespace inquest::clickhouse {

/// Which servers hold a store's rows.
struct Layout {
  /// Empty for a store on one server.
  std::string cluster;
  /// The HOST:PORT of every server's HTTP interface.
  std::vector<std::string> shards;

  /// The table that holds one server's share.
  std::string local(std::string_view table) const { return std::string(table) + (cluster.empty() ? "" : "_local"); }
};

/// Checks that the store exists in a known version and that every shard answers. Creates it if `access` allows.
Layout open_tables(const Connection& connection, StoreAccess access);

/// A connection to each server, for statements that a Distributed table does not forward.
std::vector<Connection> shard_connections(const Connection& connection, const Layout& layout);

/// Rows are inserted by position, so a row written after a newer inquest has changed the tables would be misread.
void check_not_newer(const Connection& connection);

/// Queries every shard. The result changes with any write.
std::uint64_t read_revision(const Connection& connection);

}  // namespace inquest::clickhouse
