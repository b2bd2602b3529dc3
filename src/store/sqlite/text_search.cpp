// Cases share their stacks, names and labels. The text is looked for in those, and then one pass finds the cases that
// use any of them. So there is no index to keep up.

#include "store/sqlite/text_search.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/unicode.h"
#include "store/sqlite/case_reader.h"
#include "store/sqlite/selection_sql.h"
#include "store/sqlite/sql_function.h"

namespace inquest {
namespace {

/// Rows are numbered from 1 up, but a damaged database can have any number.
constexpr std::uint64_t max_dense_row = 1 << 24;

class RowSet {
 public:
  void add_all(Rows rows) {
    while (rows.next()) {
      const auto row = static_cast<std::uint64_t>(rows.integer(0));
      if (row >= max_dense_row) {
        sparse_.insert(row);
        continue;
      }
      dense_.resize(std::max(dense_.size(), row + 1));
      dense_[row] = true;
    }
  }

  bool empty() const { return dense_.empty() && sparse_.empty(); }
  bool has(std::uint64_t row) const {
    return row < dense_.size() ? dense_[row] : !sparse_.empty() && sparse_.contains(row);
  }

 private:
  std::vector<bool> dense_;
  std::unordered_set<std::uint64_t> sparse_;
};

/// The shared rows, and the cases' own, that hold the text.
struct FoundRows {
  RowSet names, clusters, stacks, modules, labels, cases;
};

void add_by_id(Database& database, const std::string& text, IdAlphabet& alphabet, RowSet& cases) {
  if (database.integer("SELECT n FROM case_details WHERE id = ?", alphabet.last_id) != alphabet.last_row) alphabet = {};
  const auto& has_byte = alphabet.has_byte;
  const auto is_known = [&](std::uint8_t c) {
    return has_byte.at(c) || (is_letter(static_cast<char>(c)) && has_byte.at(c ^ 0x20));
  };
  const bool needs_all = alphabet.last_row == 0 || std::ranges::all_of(as_bytes(text), is_known) ||
                         std::ranges::count(std::span(has_byte).subspan(0x80), true) > 0;
  const SqlFunction id_holds(database, "id_holds", [&](SqlArguments id) {
    for (const std::uint8_t byte : as_bytes(text_of(id[0]))) alphabet.has_byte[byte] = true;
    return contains_in_any_case(text_of(id[0]), text);
  });
  // Without a condition on the row, SQLite reads the smaller index.
  cases.add_all(database.select_once("SELECT n FROM case_details WHERE id_holds(id)" +
                                     (needs_all ? "" : fmt::format(" AND n > {}", alphabet.last_row))));
  if (Rows last = database.select("SELECT n, id FROM case_details ORDER BY n DESC LIMIT 1"); last.next()) {
    alphabet.last_row = last.integer(0);
    alphabet.last_id = last.text(1);
  }
}

FoundRows find_rows(Database& database, const std::string& text, IdAlphabet& alphabet) {
  const SqlFunction holds(database, "holds", [&](SqlArguments values) {
    return std::ranges::any_of(values,
                               [&](sqlite3_value* value) { return contains_in_any_case(text_of(value), text); });
  });
  const bool has_key = contains(text, "=");
  const std::string label = has_key ? "holds(key || '=' || value)" : "holds(value)";
  FoundRows found;
  const auto add = [&](RowSet& rows, const std::string& sql) { rows.add_all(database.select_once(sql)); };
  add(found.names, fmt::format("SELECT n FROM names WHERE holds({}name)", has_key ? "'host=' || " : ""));
  add(found.clusters, "SELECT n FROM cluster_keys WHERE holds(id, mechanism, site)");
  add(found.stacks, "SELECT in_set FROM set_frames WHERE holds(function, module)");
  add(found.modules, "SELECT in_set FROM set_modules WHERE holds(name, version, build_id)");
  add(found.labels, "SELECT in_set FROM set_labels WHERE " + label);
  add(found.cases, "SELECT of_case FROM own_labels WHERE " + label);
  add_by_id(database, text, alphabet, found.cases);
  return found;
}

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

struct Tally {
  std::uint64_t count = 0;
  /// At least the newest that were asked for.
  std::vector<Hit> newest;
  /// By row.
  std::vector<ClusterHits> clusters;
  std::set<std::int64_t> hosts;
};

/// The pass over the cases runs inside SQLite, and reads only the columns in which something was found.
Tally tally_cases(Database& database, const FoundRows& found, const CaseQuery& query) {
  std::vector<const RowSet*> sets;
  std::vector<std::string> columns;
  for (const auto& [rows, column] : {std::pair(&found.stacks, "stack"),
                                     {&found.modules, "module_set"},
                                     {&found.labels, "label_set"},
                                     {&found.clusters, "cluster"},
                                     {&found.names, "host"},
                                     {&found.names, "message"},
                                     {&found.names, "program"},
                                     {&found.cases, "n"}}) {
    if (rows->empty()) continue;
    sets.push_back(rows);
    columns.emplace_back(column);
  }
  Tally tally;
  if (sets.empty()) return tally;
  const SqlFunction is_found(database, "is_found", [&](SqlArguments rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (sets[i]->has(sqlite3_value_int64(rows[i]))) return true;
    }
    return false;
  });
  const std::uint64_t wanted = query.offset + query.limit.value_or(UINT32_MAX);
  const SqlFunction take(database, "take", [&](SqlArguments values) {
    const auto value = [&](std::size_t column) {
      return static_cast<std::int64_t>(sqlite3_value_int64(values[column]));
    };
    const Hit hit{value(0), value(1), value(2)};
    ++tally.count;
    // A heap, with the oldest on top.
    if (tally.newest.size() < wanted || (wanted > 0 && hit.order() < tally.newest.front().order())) {
      tally.newest.push_back(hit);
      std::ranges::push_heap(tally.newest, {}, &Hit::order);
      if (tally.newest.size() > wanted) {
        std::ranges::pop_heap(tally.newest, {}, &Hit::order);
        tally.newest.pop_back();
      }
    }
    const auto row = static_cast<std::uint64_t>(value(3));
    if (row >= max_dense_row) fail("the database is damaged; `inquest export` can save its cases");
    if (row >= tally.clusters.size()) tally.clusters.resize(row + 1);
    ClusterHits& cluster = tally.clusters[row];
    if (cluster.count++ == 0 || hit.order() < cluster.newest.order()) cluster.newest = hit;
    if (found.names.has(value(4))) tally.hosts.insert(value(4));
    return true;
  });
  database
      .select_once(fmt::format("SELECT count(take(coalesce(time, -1), id_hash, n, cluster, host)) FROM case_facts f "
                               "WHERE is_found({}) AND {}",
                               join(columns, ", "), selection_sql(query)))
      .next();
  std::erase_if(tally.clusters, [](const ClusterHits& cluster) { return cluster.count == 0; });
  return tally;
}

std::vector<std::string> host_names(Database& database, const RowSet& names, const std::set<std::int64_t>& of_cases) {
  std::vector<std::string> hosts;
  const SqlFunction is_found(database, "is_found",
                             [&](SqlArguments row) { return names.has(sqlite3_value_int64(row[0])); });
  const SqlFunction has_case(database, "has_case",
                             [&](SqlArguments row) { return of_cases.contains(sqlite3_value_int64(row[0])); });
  Rows rows =
      database.select_once(fmt::format("SELECT name FROM names WHERE is_found(n) AND (has_case(n) OR EXISTS (SELECT 1 "
                                       "FROM host_reports WHERE host = n)) "
                                       "ORDER BY length(CAST(name AS BLOB)), name LIMIT {}",
                                       SearchResult::max_hosts));
  while (!names.empty() && rows.next()) hosts.push_back(rows.text(0));
  return hosts;
}

}  // namespace

SearchResult search_cases(Database& database, const SearchQuery& query, IdAlphabet& alphabet) {
  const Transaction snapshot(database, false);
  const FoundRows found = find_rows(database, query.text, alphabet);
  Tally tally = tally_cases(database, found, query.cases);
  SearchResult result{tally.count, tally.clusters.size()};
  CaseReader reader(database);
  for (const Hit& hit : page_of(tally.newest, query.cases.offset, query.cases.limit.value_or(tally.count)))
    result.cases.push_back(reader.summary(hit.row));
  for (const ClusterHits& cluster : page_of(tally.clusters, query.cluster_offset, query.cluster_limit)) {
    const CaseSummary newest = reader.summary(cluster.newest.row);
    result.clusters.push_back({{newest.cluster, newest.mechanism, newest.site},
                               static_cast<std::uint64_t>(cluster.count),
                               newest.circumstances.time,
                               newest.id});
  }
  result.hosts = host_names(database, found.names, tally.hosts);
  return result;
}

}  // namespace inquest
