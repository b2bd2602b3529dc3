#include "store/clickhouse/clickhouse_store.h"

#include "store/clickhouse/case_writer.h"
#include "store/clickhouse/pruning.h"
#include "store/clickhouse/reading.h"
#include "store/refusals.h"

namespace inquest {
namespace clickhouse {
namespace {

class ClickHouseStore final : public Store {
 public:
  ClickHouseStore(const std::string& url, StoreAccess access)
      : connection_(parse_location(url)), layout_(open_tables(connection_, access)), writer_(connection_) {}

  std::size_t add_labels(std::span<const CaseLabels> labels) override {
    check_not_newer(connection_);
    return writer_.add_labels(labels);
  }

  std::size_t replace_filed(std::span<const EncodedCase> cases) override {
    check_not_newer(connection_);
    writer_.set_runtime_frames(runtime_frames());
    const std::vector<ClusterMove> moved = writer_.replace_derived(cases);
    put_entries(entries_after(moved));
    return moved.size();
  }

  PruneCounts count_before(Time time) override {
    const std::string old = condition(Selection{.until = time});
    return {count("case_rows", old), count("report_rows", old)};
  }

  PruneCounts remove_before(Time time) override {
    check_not_newer(connection_);
    const PruneCounts counts = count_before(time);
    delete_before(connection_, layout_, time);
    if (const std::uint64_t left = count_before(time).cases; left > 0) {
      fail("{}: {} old cases remain: they have just arrived, or are on a server that `shards` does not name",
           connection_.location().name, left);
    }
    return counts;
  }

  std::uint64_t revision() override {
    check_not_newer(connection_);
    return read_revision(connection_);
  }

  std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) override {
    // No id holds the byte 0xff, so this is a range of the key.
    return texts(
        fmt::format("SELECT DISTINCT c_id FROM case_rows WHERE c_id >= {} AND c_id < {} ORDER BY c_id LIMIT {}",
                    literal(prefix), literal(prefix + "\xff"), bounded(limit)));
  }

  std::vector<std::string> cluster_ids() override {
    return texts("SELECT c_cluster FROM case_rows FINAL GROUP BY c_cluster ORDER BY c_cluster");
  }

  Case load(const std::string& id) override {
    std::optional<Case> found;
    read_cases(connection_, "c_id = " + literal(id), [&](const Case& stored) { found = stored; });
    if (!found) refuse_absent_case(connection_.location().name, id);
    return std::move(*found);
  }

  std::uint64_t count_cases(const CaseQuery& query) override { return count("case_rows", condition(query)); }

  void visit_summaries(const CaseQuery& query, const Visitor<CaseSummary>& visit) override {
    read_summaries(connection_, condition(query), query, visit);
  }

  SearchResult search(const SearchQuery& query) override { return search_cases(connection_, query); }

  void visit_cases(const CaseQuery& query, const Visitor<Case>& visit) override {
    read_cases(connection_, condition(query), visit);
  }

  void visit_host_reports(const Selection& selection, const Visitor<HostReport>& visit) override {
    Answer rows = connection_.select(
        fmt::format("SELECT c_host, c_time, c_keys, c_values {} ORDER BY c_host, c_time", reports_in(selection)),
        sort_on_disk);
    for (CircumstanceColumns columns; rows.more();) {
      rows.read(columns.host, columns.time, columns.keys, columns.values);
      visit({columns.host, columns.time, labels_of(columns.keys, columns.values)});
    }
  }

  Population population(const PopulationQuery& query) override { return read_population(connection_, query); }

  std::vector<CaseReference> case_references(std::span<const std::uint64_t> id_hashes) override {
    return read_references(connection_, id_hashes);
  }

  QueryResult query(const std::string& sql) override { return run_user_query(connection_, sql); }

 private:
  AddOutcome add_cases(std::span<const NewCase> cases) override {
    check_not_newer(connection_);
    writer_.set_runtime_frames(runtime_frames());
    return writer_.add(cases);
  }

  void add_host_reports(std::span<const HostReport> reports) override {
    check_not_newer(connection_);
    RowWriter rows;
    for (const HostReport& report : reports) {
      const CircumstanceColumns columns = CircumstanceColumns::of({.labels = report.labels});
      rows.add(report.host, report.time, columns.keys, columns.values);
    }
    connection_.insert("report_rows", rows);
  }

  void visit_host_days(const Selection& selection, const Visitor<HostDay>& visit) override {
    Answer rows = connection_.select(
        fmt::format("SELECT c_host, c_keys, c_values, min(c_time) AS earliest, arraySort(groupArray(c_time)) {} "
                    "GROUP BY c_host, c_keys, c_values, intDiv(c_time, {}) ORDER BY c_host, earliest",
                    reports_in(selection), seconds_per_day),
        sort_on_disk);
    HostDay day;
    Time earliest = 0;
    for (CircumstanceColumns columns; rows.more();) {
      rows.read(day.host, columns.keys, columns.values, earliest, day.times);
      if (day.times.empty()) continue;
      day.labels = labels_of(columns.keys, columns.values);
      visit(day);
    }
  }

  void put_entries(std::span<const Entry> entries) override {
    check_not_newer(connection_);
    const auto now = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
    RowWriter rows;
    for (const Entry& entry : entries) rows.add(entry.kind, entry.key, entry.line, now);
    connection_.insert("entry_rows", rows);
  }

  std::vector<std::string> entry_lines(std::string_view kind) override {
    return texts(fmt::format("SELECT c_line FROM entry_rows FINAL WHERE c_kind = {} ORDER BY c_key", literal(kind)));
  }

  std::vector<Entry> entries_of(std::span<const std::string> kinds) override {
    std::vector<std::string> quoted;
    for (const std::string& kind : kinds) quoted.push_back(literal(kind));
    std::vector<Entry> entries;
    for (const std::string& list : in_lists(quoted)) {
      Answer rows = connection_.select(
          fmt::format("SELECT c_kind, c_key, c_line FROM entry_rows FINAL WHERE c_kind IN ({}) LIMIT {} BY c_kind",
                      list, max_entries_of_kind));
      for (Entry entry; rows.more(); entries.push_back(entry)) rows.read(entry.kind, entry.key, entry.line);
    }
    return entries;
  }

  std::vector<std::string> ids_with_little_observed(std::span<const std::string> ids, std::size_t max_size) override {
    std::vector<std::string> quoted, found;
    for (const std::string& id : ids) quoted.push_back(literal(id));
    for (const std::string& list : in_lists(quoted)) {
      std::ranges::move(
          texts(fmt::format("SELECT c_id FROM case_rows FINAL WHERE c_id IN ({}) AND length(c_observed) <= {}", list,
                            max_size)),
          std::back_inserter(found));
    }
    return found;
  }

  void remove_cases(std::span<const std::string> ids) override { delete_cases(connection_, layout_, ids); }

  static std::string reports_in(const Selection& selection) {
    return "FROM report_rows FINAL WHERE " + condition(Selection{selection.since, selection.until});
  }

  std::uint64_t count(std::string_view table, const std::string& where) const {
    return connection_.select(fmt::format("SELECT count() FROM {} FINAL WHERE {}", table, where)).next<std::uint64_t>();
  }

  std::vector<std::string> texts(const std::string& sql) const {
    std::vector<std::string> all;
    for (Answer rows = connection_.select(sql); rows.more();) all.push_back(rows.next<std::string>());
    return all;
  }

  Connection connection_;
  Layout layout_;
  CaseWriter writer_;
};

}  // namespace
}  // namespace clickhouse

std::unique_ptr<Store> open_clickhouse_store(const std::string& url, StoreAccess access) {
  return std::make_unique<clickhouse::ClickHouseStore>(url, access);
}

}  // namespace inquest
