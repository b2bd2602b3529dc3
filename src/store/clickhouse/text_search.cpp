#include "store/clickhouse/case_row.h"
#include "store/clickhouse/reading.h"

namespace inquest::clickhouse {
namespace {

class TextTests {
 public:
  explicit TextTests(const std::string& text) : text_(literal(text)), has_key_(contains(text, "=")) {}

  std::string in_any(std::initializer_list<std::string_view> columns) const {
    std::vector<std::string> tests;
    for (const std::string_view column : columns)
      tests.push_back(fmt::format("position(lowerUTF8({}), {}) > 0", column, text_));
    return join(tests, " OR ");
  }

  std::string in_host() const {
    return fmt::format("c_host != '' AND {}", in_any({has_key_ ? "concat('host=', c_host)" : "c_host"}));
  }

  /// A case's stack and modules may be on another shard, hence GLOBAL.
  std::string in_case() const {
    return fmt::format(
        "({} OR {} OR arrayExists((k, v) -> {}, c_keys, c_values) "
        "OR c_stack GLOBAL IN (SELECT c_stack FROM stack_rows WHERE {}) "
        "OR c_modules GLOBAL IN (SELECT c_modules FROM module_rows WHERE {}))",
        in_any({"c_id", "c_cluster", "c_mechanism", "c_site", "c_program", "c_message"}), in_host(),
        in_any({has_key_ ? "concat(k, '=', v)" : "v"}), in_any({"c_function", "c_module"}),
        in_any({"c_name", "c_module_version", "c_build_id"}));
  }

 private:
  std::string text_;
  bool has_key_;
};

std::vector<FoundCluster> read_clusters(const Connection& connection, const std::string& where,
                                        const SearchQuery& query) {
  std::vector<FoundCluster> clusters;
  if (query.cluster_limit == 0) return clusters;
  constexpr std::string_view order = "(-c_time, toInt64(c_id_hash))";
  Answer rows = connection.select(fmt::format(
      "SELECT c_cluster, any(c_mechanism), any(c_site), count() AS cases, max(c_time) AS latest, argMin(c_id, {0}) "
      "FROM case_rows FINAL WHERE {1} GROUP BY c_cluster "
      "ORDER BY cases DESC, latest DESC, argMin(toInt64(c_id_hash), {0}) LIMIT {2}, {3}",
      order, where, bounded(query.cluster_offset), bounded(query.cluster_limit)));
  for (Time latest = 0; rows.more();) {
    FoundCluster& cluster = clusters.emplace_back();
    rows.read(cluster.id, cluster.mechanism, cluster.site, cluster.count, latest, cluster.newest_case);
    if (latest >= 0) cluster.last_seen = latest;
  }
  return clusters;
}

}  // namespace

SearchResult search_cases(const Connection& connection, const SearchQuery& query) {
  const TextTests text(query.text);
  const std::string where = fmt::format("{} AND {}", condition(query.cases), text.in_case());
  SearchResult result;
  Answer counts = connection.select("SELECT count(), uniqExact(c_cluster) FROM case_rows FINAL WHERE " + where);
  if (counts.more()) counts.read(result.case_count, result.cluster_count);
  if (result.case_count > 0) {
    result.clusters = read_clusters(connection, where, query);
    read_summaries(connection, where, query.cases, [&](const CaseSummary& one) { result.cases.push_back(one); });
  }
  Answer hosts = connection.select(fmt::format(
      "SELECT DISTINCT c_host FROM (SELECT DISTINCT c_host FROM case_rows FINAL WHERE {0} AND {1} UNION ALL "
      "SELECT DISTINCT c_host FROM report_rows WHERE {1}) ORDER BY length(c_host), c_host LIMIT {2}",
      condition(query.cases), text.in_host(), SearchResult::max_hosts));
  while (hosts.more()) result.hosts.push_back(hosts.next<std::string>());
  return result;
}

}  // namespace inquest::clickhouse
