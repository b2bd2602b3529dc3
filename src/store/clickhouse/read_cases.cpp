#include "codec/case_codec.h"
#include "store/clickhouse/case_row.h"
#include "store/clickhouse/reading.h"

namespace inquest::clickhouse {
namespace {

constexpr std::size_t max_ids_per_query = 1'000'000;
constexpr std::size_t max_cases_per_query = 5000;
constexpr std::size_t max_cached_lists = 4000;

void read_range(const Connection& connection, const std::string& where, ModuleLists& lists,
                const Store::Visitor<Case>& visit) {
  Answer rows = connection.select(
      fmt::format("SELECT c_id, c_modules, c_derived, c_observed, {} FROM case_rows FINAL WHERE {} ORDER BY c_id",
                  CircumstanceColumns::names, where),
      small_blocks);
  std::vector<CaseRow> page;
  std::vector<std::uint64_t> missing;
  if (lists.size() > max_cached_lists) lists.clear();
  while (rows.more()) {
    CaseRow& row = page.emplace_back();
    rows.read(row.id, row.modules, row.derived, row.observed);
    row.circumstances.read(rows);
    if (lists.try_emplace(row.modules).second) missing.push_back(row.modules);
  }
  read_module_lists(connection, missing, lists);
  for (const CaseRow& row : page) {
    Case stored{.id = row.id, .circumstances = row.circumstances.to_circumstances()};
    try {
      stored.observed = decode_observed(as_bytes(row.observed));
      stored.derived = decode_derived(as_bytes(row.derived));
    } catch (const Error& error) {
      fail("{}: case {}: {}", connection.location().name, row.id, error.what());
    }
    stored.derived.modules = lists[row.modules];
    visit(stored);
  }
}

}  // namespace

void read_module_lists(const Connection& connection, const std::vector<std::uint64_t>& keys, ModuleLists& lists) {
  std::vector<std::string> numbers;
  numbers.reserve(keys.size());
  for (const std::uint64_t key : keys) numbers.push_back(std::to_string(key));
  for (const std::string& list : in_lists(numbers)) {
    Answer rows = connection.select(fmt::format(
        "SELECT c_modules, c_name, c_module_version, c_build_id, c_module_path, c_found FROM module_rows FINAL "
        "WHERE c_modules IN ({}) ORDER BY c_modules, c_position",
        list));
    while (rows.more()) {
      ModuleIdentity& module = lists[rows.next<std::uint64_t>()].emplace_back();
      rows.read(module.name, module.version, module.build_id, module.path);
      module.found = static_cast<SymbolLevel>(rows.next<std::uint8_t>());
    }
  }
}

void read_summaries(const Connection& connection, const std::string& where, const CaseQuery& page,
                    const Store::Visitor<CaseSummary>& visit) {
  if (page.limit == 0U) return;
  const std::string limit = page.limit || page.offset > 0 ? fmt::format("LIMIT {}, {}", bounded(page.offset),
                                                                        bounded(page.limit.value_or(UINT64_MAX)))
                                                          : "";
  Answer rows = connection.select(
      fmt::format(
          "SELECT c_id, c_cluster, c_mechanism, c_site, c_program, c_signal, c_message, {} FROM case_rows FINAL "
          "WHERE {} ORDER BY c_time DESC, toInt64(c_id_hash) {}",
          CircumstanceColumns::names, where, limit),
      sort_on_disk);
  CaseSummary one;
  for (CircumstanceColumns columns; rows.more();) {
    rows.read(one.id, one.cluster, one.mechanism, one.site, one.program, one.signal, one.message);
    columns.read(rows);
    one.circumstances = columns.to_circumstances();
    visit(one);
  }
}

void read_cases(const Connection& connection, const std::string& where, const Store::Visitor<Case>& visit) {
  ModuleLists lists;
  std::string done;
  for (std::size_t count = max_ids_per_query; count == max_ids_per_query;) {
    // With the ids read first, each page is a range of the table's key, and the server sorts no large rows.
    Answer ids =
        connection.select(fmt::format("SELECT c_id FROM case_rows FINAL WHERE {} AND c_id > {} ORDER BY c_id LIMIT {}",
                                      where, literal(done), max_ids_per_query));
    for (count = 0; ids.more();) {
      auto last = ids.next<std::string>();
      if (++count % max_cases_per_query != 0 && ids.more()) continue;
      read_range(connection, fmt::format("{} AND c_id > {} AND c_id <= {}", where, literal(done), literal(last)), lists,
                 visit);
      done = std::move(last);
    }
  }
}

}  // namespace inquest::clickhouse
