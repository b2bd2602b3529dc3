#include "store/clickhouse/tables.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "store/clickhouse/views.h"
#include "store/refusals.h"

namespace inquest::clickhouse {
namespace {

constexpr std::uint32_t current_version = 1;
constexpr std::string_view marker = "inquest_format";

struct Table {
  std::string_view name;
  std::string_view columns;
  std::string_view version;
  std::string_view key;
  /// The sharding expression. Duplicates are merged only within a shard, so it must depend only on the key.
  std::string_view shard;
};

constexpr std::array tables = {
    Table{"case_rows",
          "c_id String, c_version UInt64, c_id_hash UInt64, c_kind UInt64, c_labels UInt64, c_path String, "
          "c_host String, c_time Int64, c_time_source UInt8, c_keys Array(String), c_values Array(String), "
          "c_cluster String, c_mechanism String, c_site String, c_program String, c_signal String, c_message String, "
          "c_site_module String, c_suspect_module String, c_traits String, c_cpu Int32, c_fingerprint UInt64, "
          "c_stack UInt64, c_modules UInt64, c_columns String, c_derived String, c_observed String",
          "c_version", "c_id", "c_id_hash"},
    Table{"stack_rows",
          "c_stack UInt64, c_level UInt32, c_function String, c_module String, c_offset Int64, c_file String, "
          "c_line Int32, c_inlined UInt8, c_trust String",
          "", "(c_stack, c_level)", "c_stack"},
    Table{"module_rows",
          "c_modules UInt64, c_position UInt32, c_name String, c_module_version String, c_build_id String, "
          "c_module_path String, c_found UInt8",
          "", "(c_modules, c_position)", "c_modules"},
    Table{"report_rows", "c_host String, c_time Int64, c_keys Array(String), c_values Array(String)", "",
          "(c_host, c_time)", "cityHash64(c_host)"},
    Table{"entry_rows", "c_kind String, c_key String, c_line String, c_version UInt64", "c_version", "(c_kind, c_key)",
          "cityHash64(c_key)"},
};

std::set<std::string> table_names(const Connection& outside, const std::string& database) {
  std::set<std::string> names;
  for (Answer rows = outside.select("SELECT name FROM system.tables WHERE database = " + literal(database));
       rows.more();)
    names.insert(rows.next<std::string>());
  return names;
}

/// An interrupted creation leaves some of inquest's tables, and can be resumed.
void refuse_other_tables(const Connection& connection) {
  std::set<std::string> names = table_names(connection.outside_database(), connection.location().database);
  if (names.contains(std::string(tables.front().name)) || names.contains(std::string(tables.front().name) + "_local"))
    return;
  if (!names.empty())
    fail("{}: it is not an inquest database: it holds the table {}", connection.location().name, *names.begin());
}

void create_on(const Connection& shard, const Layout& layout) {
  const std::string& database = shard.location().database;
  const Connection outside = shard.outside_database();
  const bool can_sync =
      outside.select("SELECT name FROM system.merge_tree_settings WHERE name = 'fsync_after_insert'").more();
  outside.execute(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", database));
  for (const Table& table : tables) {
    shard.execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = ReplacingMergeTree({}) ORDER BY {} SETTINGS "
                    "index_granularity = 1024{}",
                    layout.local(table.name), table.columns, table.version, table.key,
                    can_sync ? ", fsync_after_insert = 1, fsync_part_directory = 1" : ""));
    if (layout.cluster.empty()) continue;
    shard.execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = Distributed({}, '{}', '{}', {})", table.name,
                              table.columns, literal(layout.cluster), database, layout.local(table.name), table.shard));
  }
  shard.execute(
      layout.cluster.empty()
          ? "CREATE VIEW IF NOT EXISTS part_rows AS SELECT database, table, name, active FROM system.parts"
          : fmt::format(
                "CREATE TABLE IF NOT EXISTS part_rows (database String, table String, name String, active UInt8) "
                "ENGINE = Distributed({}, 'system', 'parts')",
                literal(layout.cluster)));
  refresh_views(shard, table_names(outside, database));
}

Layout layout_named_in(const Location& location) {
  Layout layout{.cluster = location.cluster, .shards = location.other_shards};
  const std::string origin = location.server.origin();
  const std::string own = origin.substr(origin.find("://") + 3);
  if (std::ranges::count(layout.shards, own) == 0) layout.shards.push_back(own);
  return layout;
}

void check_cluster(const Connection& connection, const Layout& layout) {
  if (layout.cluster.empty()) return;
  const auto servers = connection.outside_database()
                           .select("SELECT count() FROM system.clusters WHERE cluster = " + literal(layout.cluster))
                           .next<std::uint64_t>();
  const std::string& name = connection.location().name;
  if (servers == 0) fail("{}: the server's remote_servers has no cluster '{}'", name, layout.cluster);
  if (servers != layout.shards.size()) {
    fail("{}: the cluster has {}, but the URL names {}; give the others' HTTP addresses as shards=HOST:PORT,HOST:PORT",
         name, counted(servers, "server"), layout.shards.size());
  }
}

/// The marker view is created last, in one statement, so an incomplete store is never opened.
Layout create(const Connection& connection) {
  const Layout layout = layout_named_in(connection.location());
  check_cluster(connection, layout);
  const std::vector<Connection> shards = shard_connections(connection, layout);
  std::ranges::for_each(shards, refuse_other_tables);
  for (const Connection& shard : shards) create_on(shard, layout);
  read_revision(connection);
  for (const Connection& shard : shards) {
    shard.execute(
        fmt::format("CREATE VIEW IF NOT EXISTS {} AS SELECT toUInt32({}) AS version, {} AS cluster, {} AS shards",
                    marker, current_version, literal(layout.cluster), literal(join(layout.shards, ","))));
  }
  return layout;
}

Layout read_layout(const Connection& connection) {
  const Location& location = connection.location();
  check_not_newer(connection);
  Answer answer = connection.select(fmt::format("SELECT cluster, shards FROM {}", marker));
  Layout layout{.cluster = answer.next<std::string>()};
  if (!location.cluster.empty() && location.cluster != layout.cluster) {
    fail("{}: it was made {}; `export | import` can move it to a new database", location.name,
         layout.cluster.empty() ? "on one server" : "on the cluster '" + layout.cluster + "'");
  }
  if (layout.cluster.empty() || !location.other_shards.empty())
    return {layout.cluster, layout_named_in(location).shards};
  const auto shards = answer.next<std::string>();
  for (const std::string_view shard : split(shards, ',')) layout.shards.emplace_back(shard);
  return layout;
}

/// `serve` opens a store for writing, but must also start for a read-only user.
void refresh_views_if_allowed(const Connection& connection, const std::set<std::string>& names) {
  try {
    refresh_views(connection, names);
  } catch (const ServerError& error) {
    if (!error.is_read_only_violation()) throw;
  }
}

}  // namespace

std::vector<Connection> shard_connections(const Connection& connection, const Layout& layout) {
  std::vector<Connection> connections;
  connections.reserve(layout.shards.size());
  for (const std::string& shard : layout.shards) connections.emplace_back(via_shard(connection.location(), shard));
  return connections;
}

void check_not_newer(const Connection& connection) {
  const auto version = connection.select(fmt::format("SELECT version FROM {}", marker)).next<std::uint32_t>();
  refuse_if_newer(connection.location().name, version, current_version);
}

std::uint64_t read_revision(const Connection& connection) {
  return connection
      .select("SELECT sum(cityHash64(table, name)) FROM part_rows WHERE active AND database = " +
              literal(connection.location().database))
      .next<std::uint64_t>();
}

Layout open_tables(const Connection& connection, StoreAccess access) {
  // These first queries are trivial, so they get a short timeout that detects a frozen server quickly.
  Location quick = connection.location();
  quick.http.deadline = std::min<std::chrono::milliseconds>(quick.http.deadline, std::chrono::seconds(15));
  const Connection probe(quick);
  if (const auto names = table_names(probe.outside_database(), quick.database); names.contains(std::string(marker))) {
    Layout layout = read_layout(probe);
    read_revision(probe);
    if (access != StoreAccess::read) refresh_views_if_allowed(connection, names);
    return layout;
  }
  if (access != StoreAccess::create) refuse_absent_store(quick.name);
  return create(connection);
}

}  // namespace inquest::clickhouse
