#include "store/sqlite/population_reader.h"

#include <algorithm>
#include <unordered_set>

#include "model/case.h"
#include "store/population_builder.h"
#include "store/sqlite/selection_sql.h"
#include "store/sqlite/user_query.h"

namespace inquest {
namespace {

/// Maps the database's row numbers to the PopulationBuilder's indexes.
class IndexCache {
 public:
  template <typename Look>
  Index operator()(std::int64_t number, const Look& look_up) {
    if (number <= 0) return 0;
    const auto position = static_cast<std::size_t>(number);
    if (position < max_dense_size && position >= dense_.size()) dense_.resize(position * 2);
    std::optional<Index>& known = position < max_dense_size ? dense_[position] : sparse_[position];
    if (!known) known = look_up();
    return *known;
  }

 private:
  static constexpr std::size_t max_dense_size = std::size_t{1} << 22;
  std::vector<std::optional<Index>> dense_;
  std::unordered_map<std::size_t, std::optional<Index>> sparse_;
};

CaseReference reference(Database& database, std::int64_t row) {
  Rows rows = database.select("SELECT id, path, time FROM case_details JOIN case_facts USING (n) WHERE n = ?", row);
  rows.next();
  return {rows.text(0), rows.text(1), rows.optional_integer(2)};
}

class Reader {
 public:
  Reader(Database& database, const PopulationQuery& query) : database_(database), builder_(query.kept_keys) {
    std::vector<std::string> keys;
    for (Rows rows = database.select("SELECT DISTINCT key FROM shared_labels"); rows.next();)
      keys.push_back(rows.text(0));
    Rows common = database.select(
        "SELECT of_case, key, value FROM own_labels JOIN (SELECT key, value FROM own_labels GROUP BY 1, 2 HAVING "
        "count(*) >= ?) USING (key, value)",
        std::int64_t{min_cases_of_a_label});
    while (common.next()) {
      if (!builder_.keeps_every_value(common.text(1)))
        own_labels_[common.integer(0)].emplace_back(common.text(1), common.text(2));
    }
    for (const std::string& key : keys) {
      if (!builder_.keeps_every_value(key)) continue;
      for (Rows rows = database.select("SELECT of_case, value FROM own_labels WHERE key = ?", key); rows.next();)
        own_labels_[rows.integer(0)].emplace_back(key, rows.text(1));
    }
  }

  Population read(const PopulationQuery& query) && {
    const std::vector<std::int64_t> selected =
        query.where.empty() ? std::vector<std::int64_t>() : rows_where(database_, query.where);
    Rows rows = database_.select_once(
        "SELECT n, cluster, host, stack_fingerprint, time, label_set, module_set, traits, program, message, "
        "site_module, suspect_module, coalesce(cpu, -1), id_hash, time_source FROM case_facts f WHERE " +
        selection_sql(query.selection));
    while (rows.next()) {
      const std::int64_t row = rows.integer(0);
      const Time time = rows.optional_integer(4).value_or(no_time);
      if (rows.integer(1) <= 0 || (time != no_time && !is_plausible_time(time))) refuse_damaged();
      const Cell cell{.cluster = cluster(rows.integer(1)),
                      .host = name(rows.integer(2)),
                      .stack = static_cast<std::uint64_t>(rows.integer(3)),
                      .first = time,
                      .last = time,
                      .label_set = labels(rows.integer(5), row),
                      .module_set = modules(rows.integer(6)),
                      .trait_set = traits(rows.integer(7)),
                      .program = name(rows.integer(8)),
                      .message = name(rows.integer(9)),
                      .site_module = name(rows.integer(10)),
                      .suspect_module = name(rows.integer(11)),
                      .cpu = static_cast<std::int32_t>(rows.integer(12)),
                      .example = static_cast<std::uint64_t>(rows.integer(13)),
                      .cases = 1};
      builder_.add(cell, std::ranges::binary_search(selected, row));
      if (rows.integer(14) == static_cast<int>(TimeSource::file)) builder_.count_timed_by_file(1);
      if (query.list_cases) builder_.add_case(cell.cluster, reference(database_, row));
    }
    return std::move(builder_).build();
  }

 private:
  [[noreturn]] void refuse_damaged() const {
    fail("{}: the database is damaged; `inquest export` can save its cases", database_.name());
  }

  std::string text(std::int64_t number) {
    Rows rows = database_.select("SELECT name FROM names WHERE n = ?", number);
    return rows.next() ? rows.text(0) : "";
  }

  /// The result is valid until the next call.
  const PopulationBuilder::Pairs& pairs(std::string_view sql, std::int64_t set) {
    pairs_.clear();
    for (Rows rows = database_.select(sql, set); rows.next();) pairs_.emplace_back(rows.text(0), rows.text(1));
    return pairs_;
  }

  Index name(std::int64_t number) {
    return names_(number, [&] { return builder_.name(text(number)); });
  }

  Index traits(std::int64_t number) {
    return traits_(number, [&] { return builder_.trait_set(text(number)); });
  }

  Index cluster(std::int64_t number) {
    return clusters_(number, [&] {
      Rows key = database_.select("SELECT id, mechanism, site FROM cluster_keys WHERE n = ?", number);
      if (!key.next()) refuse_damaged();
      return builder_.cluster(key.text(0), key.text(1), key.text(2));
    });
  }

  Index modules(std::int64_t set) {
    return sets_(
        set, [&] { return builder_.module_set(pairs("SELECT name, version FROM set_modules WHERE in_set = ?", set)); });
  }

  Index labels(std::int64_t set, std::int64_t row) {
    const auto shared = [&] { return pairs("SELECT key, value FROM set_labels WHERE in_set = ?", set); };
    const auto own = own_labels_.find(row);
    if (own == own_labels_.end()) return sets_(set, [&] { return builder_.label_set(shared()); });
    const auto [entry, is_new] = joined_.try_emplace({set, std::move(own->second)});
    if (is_new) {
      PopulationBuilder::Pairs all = shared();
      all.insert(all.end(), entry->first.second.begin(), entry->first.second.end());
      entry->second = builder_.label_set(all);
    }
    return entry->second;
  }

  Database& database_;
  PopulationBuilder builder_;
  PopulationBuilder::Pairs pairs_;
  IndexCache names_;
  IndexCache traits_;
  IndexCache clusters_;
  IndexCache sets_;
  std::unordered_map<std::int64_t, PopulationBuilder::Pairs> own_labels_;
  std::map<std::pair<std::int64_t, PopulationBuilder::Pairs>, Index> joined_;
};

}  // namespace

Population read_population(Database& database, const PopulationQuery& query) {
  const Transaction snapshot(database, false);
  return Reader(database, query).read(query);
}

std::vector<CaseReference> read_case_references(Database& database, std::span<const std::uint64_t> id_hashes) {
  if (id_hashes.empty()) return {};
  const std::unordered_set<std::uint64_t> wanted(id_hashes.begin(), id_hashes.end());
  const Transaction snapshot(database, false);
  std::vector<CaseReference> found;
  for (Rows rows = database.select("SELECT n, id_hash FROM case_facts"); rows.next();) {
    if (wanted.contains(rows.integer(1))) found.push_back(reference(database, rows.integer(0)));
  }
  return found;
}

}  // namespace inquest
