#include "store/sqlite/sqlite_store.h"

#include "base/text.h"
#include "codec/case_codec.h"
#include "store/entries.h"
#include "store/refusals.h"
#include "store/sqlite/case_reader.h"
#include "store/sqlite/case_rows.h"
#include "store/sqlite/open_database.h"
#include "store/sqlite/population_reader.h"
#include "store/sqlite/pruning.h"
#include "store/sqlite/selection_sql.h"
#include "store/sqlite/text_search.h"
#include "store/sqlite/user_query.h"

namespace inquest {
namespace {

/// A server has several connections, so it must not lock the database with one of them.
std::unique_ptr<Database> open_even_on_full_disk(const std::string& path, StoreAccess access,
                                                 Durability durability) try {
  return open_database(path, access);
} catch (const DiskFull&) {
  if (durability == Durability::synced) throw;
  return open_database_alone(path, access);
}

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::string& path, StoreAccess access, Durability durability)
      : database_(open_even_on_full_disk(path, access, durability)) {
    if (durability == Durability::synced) database_->execute("PRAGMA synchronous = FULL");
  }

  std::size_t add_labels(std::span<const CaseLabels> labels) override {
    std::size_t replaced = 0;
    write([&](CaseRows& rows) {
      for (const CaseLabels& one : labels) replaced += rows.merge(one).value_or(false) ? 1 : 0;
    });
    return replaced;
  }

  std::size_t replace_filed(std::span<const EncodedCase> cases) override {
    std::vector<ClusterMove> moved;
    write([&](CaseRows& rows) {
      rows.set_runtime_frames(runtime_frames());
      for (const EncodedCase& one : cases) {
        if (auto move = rows.replace_derived(one.id, decode_derived(one.derived))) moved.push_back(std::move(*move));
        if (one.observed.empty()) continue;
        database_->change("UPDATE case_blobs SET observed = ? WHERE n = (SELECT n FROM case_details WHERE id = ?)",
                          ByteView(one.observed), one.id);
      }
      insert(entries_after(moved));
    });
    return moved.size();
  }

  PruneCounts count_before(Time time) override {
    const auto count = [&](std::string_view sql) {
      return static_cast<std::uint64_t>(database_->integer(sql, time).value_or(0));
    };
    return {count("SELECT count(*) FROM case_facts WHERE time < ?"),
            count("SELECT count(*) FROM host_reports WHERE time < ?")};
  }

  PruneCounts remove_before(Time time) override {
    return prune_database(*database_, time, [&](const auto& change) { write([&](CaseRows&) { change(); }); });
  }

  std::uint64_t revision() override {
    check_not_newer(*database_);
    return database_->integer("SELECT changes FROM revision").value_or(0);
  }

  std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) override {
    std::vector<std::string> ids;
    Rows rows = database_->select("SELECT id FROM case_details WHERE id >= coalesce(?, '') ORDER BY id", prefix);
    while (ids.size() < limit && rows.next() && rows.text(0).starts_with(prefix)) ids.push_back(rows.text(0));
    return ids;
  }

  std::vector<std::string> cluster_ids() override {
    std::vector<std::string> ids;
    Rows rows =
        database_->select("SELECT id FROM cluster_keys WHERE n IN (SELECT cluster FROM case_facts) ORDER BY id");
    while (rows.next()) ids.push_back(rows.text(0));
    return ids;
  }

  Case load(const std::string& id) override {
    const Transaction snapshot(*database_, false);
    const auto row = database_->integer("SELECT n FROM case_details WHERE id = ?", id);
    if (!row) refuse_absent_case(database_->name(), id);
    return CaseReader(*database_).whole(*row);
  }

  std::uint64_t count_cases(const CaseQuery& query) override {
    Rows rows = database_->select_once("SELECT count(*) FROM case_facts f WHERE " + selection_sql(query));
    return rows.next() ? rows.integer(0) : 0;
  }

  void visit_summaries(const CaseQuery& query, const Visitor<CaseSummary>& visit) override {
    const auto bounded = [](std::uint64_t count) { return std::min<std::uint64_t>(count, INT64_MAX / 2); };
    each_row(fmt::format("SELECT n FROM case_facts f WHERE {} ORDER BY time DESC, id_hash LIMIT {} OFFSET {}",
                         selection_sql(query), bounded(query.limit.value_or(UINT64_MAX)), bounded(query.offset)),
             [&](CaseReader& reader, const Rows& row) { visit(reader.summary(row.integer(0))); });
  }

  SearchResult search(const SearchQuery& query) override { return search_cases(*database_, query, id_alphabet_); }

  void visit_cases(const CaseQuery& query, const Visitor<Case>& visit) override {
    each_row(fmt::format("SELECT n FROM case_facts f JOIN case_details USING (n) WHERE {} ORDER BY id",
                         selection_sql(query)),
             [&](CaseReader& reader, const Rows& row) { visit(reader.whole(row.integer(0))); });
  }

  void visit_host_reports(const Selection& selection, const Visitor<HostReport>& visit) override {
    each_row(fmt::format("SELECT name, time, label_set {} ORDER BY name, time", host_reports_in(selection)),
             [&](CaseReader& reader, const Rows& row) {
               visit({row.text(0), row.integer(1), reader.label_set(row.integer(2))});
             });
  }

  Population population(const PopulationQuery& query) override { return read_population(*database_, query); }

  std::vector<CaseReference> case_references(std::span<const std::uint64_t> id_hashes) override {
    return read_case_references(*database_, id_hashes);
  }

  QueryResult query(const std::string& sql) override { return run_user_query(*database_, sql); }

 private:
  AddOutcome add_cases(std::span<const NewCase> cases) override {
    AddOutcome outcome;
    write([&](CaseRows& rows) {
      rows.set_runtime_frames(runtime_frames());
      for (const NewCase& one : cases) rows.add(one, outcome);
    });
    return outcome;
  }

  void add_host_reports(std::span<const HostReport> reports) override {
    write([&](CaseRows& rows) {
      for (const HostReport& report : reports) rows.add(report);
    });
  }

  void visit_host_days(const Selection& selection, const Visitor<HostDay>& visit) override {
    each_row(fmt::format("SELECT name, label_set, min(time), group_concat(time) {} GROUP BY name, time / {}, label_set "
                         "ORDER BY 1, 3",
                         host_reports_in(selection), seconds_per_day),
             [&](CaseReader& reader, const Rows& row) {
               HostDay day{row.text(0), reader.label_set(row.integer(1))};
               const std::string times = row.text(3);
               for (const std::string_view time : split(times, ','))
                 day.times.push_back(parse_integer(time).value_or(0));
               std::ranges::sort(day.times);
               visit(day);
             });
  }

  void put_entries(std::span<const Entry> entries) override {
    write([&](CaseRows&) { insert(entries); });
  }

  std::vector<std::string> entry_lines(std::string_view kind) override {
    std::vector<std::string> lines;
    for (Rows rows = database_->select("SELECT line FROM entries WHERE kind = ? ORDER BY key", kind); rows.next();)
      lines.push_back(rows.text(0));
    return lines;
  }

  std::vector<Entry> entries_of(std::span<const std::string> kinds) override {
    std::vector<Entry> entries;
    if (kinds.empty()) return entries;
    const Transaction snapshot(*database_, false);
    for (const std::string& kind : kinds) {
      for (Rows rows = database_->select("SELECT key, line FROM entries WHERE kind = ? LIMIT ?", kind,
                                         static_cast<std::int64_t>(max_entries_of_kind));
           rows.next();)
        entries.push_back({kind, rows.text(0), rows.text(1)});
    }
    return entries;
  }

  std::vector<std::string> ids_with_little_observed(std::span<const std::string> ids, std::size_t max_size) override {
    const Transaction snapshot(*database_, false);
    std::vector<std::string> found;
    std::ranges::copy_if(ids, std::back_inserter(found), [&](const std::string& id) {
      return database_->integer("SELECT length(observed) FROM case_details JOIN case_blobs USING (n) WHERE id = ?",
                                id) <= static_cast<std::int64_t>(max_size);
    });
    return found;
  }

  void remove_cases(std::span<const std::string> ids) override {
    write([&](CaseRows&) {
      for (const std::string& id : ids) {
        const auto row = database_->integer("SELECT n FROM case_details WHERE id = ?", id);
        for (const char* rows : rows_of_case) database_->change(fmt::format("DELETE FROM {} = ?", rows), row);
      }
    });
  }

  void insert(std::span<const Entry> entries) {
    for (const Entry& entry : entries)
      database_->change("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", entry.kind, entry.key, entry.line);
  }

  static std::string host_reports_in(const Selection& selection) {
    return "FROM host_reports f JOIN names ON names.n = f.host WHERE " +
           selection_sql(Selection{selection.since, selection.until});
  }

  void each_row(const std::string& sql, const std::function<void(CaseReader&, const Rows&)>& visit) {
    const Transaction snapshot(*database_, false);
    CaseReader reader(*database_);
    for (Rows rows = database_->select_once(sql); rows.next();) visit(reader, rows);
  }

  /// Runs `change` in a transaction. The caches in `rows_` are dropped if it fails, or if rows have been removed.
  void write(const std::function<void(CaseRows&)>& change) {
    constexpr std::size_t max_cached = 300'000;
    std::unique_ptr<CaseRows> rows = std::move(rows_);
    Transaction transaction(*database_, true);
    check_not_newer(*database_);
    const auto removals = database_->integer("SELECT removals FROM revision");
    if (!rows || removals != removals_ || rows->cache_size() > max_cached)
      rows = std::make_unique<CaseRows>(*database_);
    change(*rows);
    database_->change("UPDATE revision SET changes = changes + 1");
    reserve_space(*database_);
    transaction.commit();
    rows_ = std::move(rows);
    removals_ = removals;
  }

  std::unique_ptr<Database> database_;
  std::unique_ptr<CaseRows> rows_;
  IdAlphabet id_alphabet_;
  std::optional<std::int64_t> removals_;
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const std::string& path, StoreAccess access, Durability durability) {
  return std::make_unique<SqliteStore>(path, access, durability);
}

}  // namespace inquest
