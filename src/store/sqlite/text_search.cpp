// Cases share their stacks, names and labels. The text is looked for in those, and then one pass finds the cases that
// use any of them. So there is no index to keep up.

#include "store/sqlite/text_search.h"

#include <sqlite3.h>

#include <algorithm>
#include <bitset>
#include <set>
#include <unordered_map>

#include "base/unicode.h"
#include "store/sqlite/case_reader.h"
#include "store/sqlite/selection_sql.h"

namespace inquest {
namespace {

/// Makes a test into an SQL function of one argument, for as long as this object lives.
class SqlTest {
 public:
  using Test = std::function<bool(sqlite3_value*)>;

  SqlTest(Database& database, std::string name, Test test)
      : database_(database), name_(std::move(name)), test_(std::move(test)) {
    const auto call = [](sqlite3_context* context, int, sqlite3_value** arguments) {
      sqlite3_result_int(context, (*static_cast<Test*>(sqlite3_user_data(context)))(arguments[0]) ? 1 : 0);
    };
    if (define(call) != SQLITE_OK) database.fail_with_last_error();
  }
  SqlTest(const SqlTest&) = delete;
  SqlTest& operator=(const SqlTest&) = delete;
  ~SqlTest() { define(nullptr); }

 private:
  int define(void (*call)(sqlite3_context*, int, sqlite3_value**)) {
    return sqlite3_create_function(database_.handle(), name_.c_str(), 1, SQLITE_UTF8, &test_, call, nullptr, nullptr);
  }

  Database& database_;
  std::string name_;
  Test test_;
};

/// The numbers that a query gives, and an SQL function that says whether a number is among them.
class FoundRows {
 public:
  FoundRows(Database& database, const std::string& name, const std::string& sql)
      : name_(name), test_(database, name, [this](sqlite3_value* row) { return has(sqlite3_value_int64(row)); }) {
    for (Rows rows = database.select_once(sql); rows.next();) {
      const std::int64_t row = rows.integer(0);
      pages_[row / page_size].set(static_cast<std::size_t>(row) % page_size);
    }
  }

  bool has(std::int64_t row) const {
    const auto page = pages_.find(row / page_size);
    return page != pages_.end() && page->second[static_cast<std::size_t>(row) % page_size];
  }

  /// To follow a condition.
  std::string or_in(std::initializer_list<std::string_view> columns) const {
    std::string sql;
    for (const std::string_view column : columns) sql += fmt::format(" OR {}(f.{})", name_, column);
    return pages_.empty() ? "" : sql;
  }

 private:
  static constexpr std::int64_t page_size = 1 << 12;

  std::string name_;
  std::unordered_map<std::int64_t, std::bitset<page_size>> pages_;
  SqlTest test_;
};

struct Hit {
  /// -1 if it has none.
  Time time = 0;
  std::int64_t id_hash = 0;
  std::int64_t row = 0;

  /// The order of `visit_summaries`.
  auto order() const { return std::pair(-time, id_hash); }
};

struct ClusterHits {
  std::int64_t count = 0;
  Hit newest;

  auto order() const { return std::pair(-count, newest.order()); }
};

template <typename Item>
std::span<const Item> page_of(std::vector<Item>& items, std::uint64_t offset, std::uint64_t limit) {
  const std::size_t start = std::min(offset, items.size()), size = std::min(limit, items.size() - start);
  std::ranges::partial_sort(items, items.begin() + static_cast<std::ptrdiff_t>(start + size), {}, &Item::order);
  return std::span(items).subspan(start, size);
}

std::vector<std::string> host_names(Database& database, const std::set<std::int64_t>& of_cases) {
  std::vector<std::string> hosts;
  Rows rows = database.select_once(
      "SELECT n, name, EXISTS (SELECT 1 FROM host_reports WHERE host = n) FROM names WHERE found_name(n) "
      "ORDER BY length(CAST(name AS BLOB)), name");
  while (hosts.size() < SearchResult::max_hosts && rows.next()) {
    if (rows.integer(2) != 0 || of_cases.contains(rows.integer(0))) hosts.push_back(rows.text(1));
  }
  return hosts;
}

}  // namespace

SearchResult search_cases(Database& database, const SearchQuery& query) {
  const Transaction snapshot(database, false);
  const SqlTest holds(database, "holds", [&](sqlite3_value* value) {
    const auto* text = static_cast<const char*>(sqlite3_value_blob(value));
    return contains_in_any_case({text, static_cast<std::size_t>(sqlite3_value_bytes(value))}, query.text);
  });
  const std::string label = contains(query.text, "=") ? "holds(key || '=' || value)" : "holds(value)";
  const FoundRows names(database, "found_name",
                        contains(query.text, "=") ? "SELECT n FROM names WHERE holds(name) OR holds('host=' || name)"
                                                  : "SELECT n FROM names WHERE holds(name)");
  const FoundRows clusters(database, "found_cluster",
                           "SELECT n FROM cluster_keys WHERE holds(id) OR holds(mechanism) OR holds(site)");
  const FoundRows stacks(database, "found_stack",
                         "SELECT in_set FROM set_frames WHERE holds(function) OR holds(module)");
  const FoundRows modules(database, "found_modules",
                          "SELECT in_set FROM set_modules WHERE holds(name) OR holds(version) OR holds(build_id)");
  const FoundRows labels(database, "found_labels", "SELECT in_set FROM set_labels WHERE " + label);
  const FoundRows cases(
      database, "found_case",
      "SELECT n FROM case_details WHERE holds(id) UNION ALL SELECT of_case FROM own_labels WHERE " + label);

  std::vector<Hit> hits;
  std::unordered_map<std::int64_t, ClusterHits> by_cluster;
  std::set<std::int64_t> hosts;
  Rows rows = database.select_once(fmt::format(
      "SELECT coalesce(time, -1), id_hash, n, cluster, host FROM case_facts f WHERE (0{}{}{}{}{}{}) AND {}",
      stacks.or_in({"stack"}), modules.or_in({"module_set"}), labels.or_in({"label_set"}), clusters.or_in({"cluster"}),
      names.or_in({"host", "message", "program"}), cases.or_in({"n"}), selection_sql(query.cases)));
  while (rows.next()) {
    const Hit& hit = hits.emplace_back(Hit{rows.integer(0), rows.integer(1), rows.integer(2)});
    ClusterHits& cluster = by_cluster[rows.integer(3)];
    if (cluster.count++ == 0 || hit.order() < cluster.newest.order()) cluster.newest = hit;
    if (const std::int64_t host = rows.integer(4); names.has(host)) hosts.insert(host);
  }

  SearchResult result{hits.size(), by_cluster.size()};
  CaseReader reader(database);
  for (const Hit& hit : page_of(hits, query.cases.offset, query.cases.limit.value_or(hits.size())))
    result.cases.push_back(reader.summary(hit.row));
  std::vector<ClusterHits> counts;
  counts.reserve(by_cluster.size());
  for (const auto& entry : by_cluster) counts.push_back(entry.second);
  for (const ClusterHits& cluster : page_of(counts, query.cluster_offset, query.cluster_limit)) {
    const CaseSummary newest = reader.summary(cluster.newest.row);
    result.clusters.push_back({{newest.cluster, newest.mechanism, newest.site},
                               static_cast<std::uint64_t>(cluster.count),
                               newest.circumstances.time,
                               newest.id});
  }
  result.hosts = host_names(database, hosts);
  return result;
}

}  // namespace inquest
