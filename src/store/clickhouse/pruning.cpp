#include "store/clickhouse/pruning.h"

#include <thread>
#include "store/entries.h"

namespace inquest::clickhouse {
namespace {

void start_deleting(const Connection& shard, const Layout& layout, Time time) {
  const std::string cases = layout.local("case_rows");
  const auto is_old = [&](std::string_view value) { return fmt::format("({0} >= 0 AND {0} < {1})", value, time); };
  // A case whose time was corrected can still have a superseded row with a newer time, which would become visible.
  std::vector<std::string> corrected;
  Answer ids = shard.select(
      fmt::format("SELECT DISTINCT c_id FROM {0} WHERE NOT {1} AND c_id IN (SELECT c_id FROM {0} FINAL WHERE "
                  "c_version > 1 AND {1})",
                  cases, is_old("c_time")));
  while (ids.more()) corrected.push_back(literal(ids.next<std::string>()));
  for (const std::string& list : in_lists(corrected))
    shard.execute(fmt::format("ALTER TABLE {} DELETE WHERE c_id IN ({})", cases, list));
  for (const std::string& table : {cases, layout.local("report_rows")})
    shard.execute(fmt::format("ALTER TABLE {} DELETE WHERE {}", table, is_old("c_time")));
  shard.execute(fmt::format("ALTER TABLE {} DELETE WHERE c_kind LIKE '{}%' AND c_line < '{}'",
                            layout.local("entry_rows"), entry_kinds::sighting, sortable_time(time)));
}

void wait_until_done(const Connection& shard) {
  const Location& location = shard.location();
  const auto end = std::chrono::steady_clock::now() + location.http.deadline * 10;
  const std::string sql =
      "SELECT count() FROM system.mutations WHERE NOT is_done AND database = " + literal(location.database);
  while (shard.select(sql).next<std::uint64_t>() > 0) {
    if (std::chrono::steady_clock::now() > end)
      fail("{}: {} is still deleting, and will continue by itself; system.mutations shows its progress", location.name,
           location.server.origin());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

void delete_cases(const Connection& connection, const Layout& layout, std::span<const std::string> ids) {
  std::vector<std::string> quoted;
  for (const std::string& id : ids) quoted.push_back(literal(id));
  const std::vector<Connection> shards = shard_connections(connection, layout);
  for (const Connection& shard : shards) {
    for (const std::string& list : in_lists(quoted))
      shard.execute(fmt::format("ALTER TABLE {} DELETE WHERE c_id IN ({})", layout.local("case_rows"), list));
  }
  for (const Connection& shard : shards) wait_until_done(shard);
}

void delete_before(const Connection& connection, const Layout& layout, Time time) {
  const std::vector<Connection> shards = shard_connections(connection, layout);
  // Nothing is deleted unless every server can be reached.
  for (const Connection& shard : shards) shard.select("SELECT 1");
  for (const Connection& shard : shards) start_deleting(shard, layout, time);
  for (const Connection& shard : shards) wait_until_done(shard);
}

}  // namespace inquest::clickhouse
