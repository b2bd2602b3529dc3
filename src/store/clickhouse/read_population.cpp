#include <array>

#include "store/clickhouse/case_row.h"
#include "store/clickhouse/reading.h"
#include "store/population_builder.h"

namespace inquest::clickhouse {
namespace {

CaseReference read_reference(Answer& rows) {
  CaseReference reference;
  rows.read(reference.id, reference.path);
  if (const auto time = rows.next<Time>(); time >= 0) reference.time = time;
  return reference;
}

class Reader {
 public:
  Reader(const Connection& connection, const PopulationQuery& query)
      : connection_(connection), query_(query), where_(condition(query.selection)), builder_(query.kept_keys) {}

  /// Returns nothing if cases were changed between two of the queries.
  std::optional<Population> read() && {
    Answer cells = count_cells();
    read_kinds();
    read_label_sets();
    read_module_sets();
    while (cells.more()) {
      if (!add_cell(cells)) return std::nullopt;
    }
    if (query_.list_cases) list_cases();
    return std::move(builder_).build();
  }

 private:
  Answer count_cells() const {
    const std::string selected =
        query_.where.empty() ? "toUInt8(c_id_hash != c_id_hash)"
                             : fmt::format("toUInt8(c_id GLOBAL IN (SELECT id FROM cases WHERE ({}\n)))", query_.where);
    // All cases of one host and stack in one slot are in one episode, so the builder can chain the slots.
    const std::string sql = fmt::format(
        "SELECT c_kind, c_labels, c_modules, c_host, c_fingerprint, c_cpu, {} AS is_selected, min(c_time), "
        "max(c_time), min(c_id_hash), toUInt32(count()), countIf(c_time_source = {}) FROM case_rows FINAL WHERE {} "
        "GROUP BY c_kind, c_labels, c_modules, c_host, c_fingerprint, c_cpu, is_selected, "
        "if(c_time < 0 OR c_host = '', c_time, intDiv(c_time, {}))",
        selected, static_cast<int>(TimeSource::file), where_, episode_gap);
    return connection_.select_read_only(sql, "RowBinary");
  }

  /// Omitting FINAL is faster. Superseded rows then add entries, but no cell refers to them.
  Answer distinct(std::string_view key, std::string_view columns) const {
    return connection_.select(fmt::format("SELECT {0}{1} FROM case_rows WHERE {2} GROUP BY {0}", key, columns, where_));
  }

  void read_kinds() {
    Answer rows = distinct("c_kind",
                           ", any(c_cluster), any(c_mechanism), any(c_site), any(c_program), any(c_message), "
                           "any(c_site_module), any(c_suspect_module), any(c_traits)");
    while (rows.more()) {
      Kind& kind = kinds_[rows.next<std::uint64_t>()];
      for (std::string& text : kind.texts) rows.read(text);
    }
  }

  void read_label_sets() {
    std::vector<std::string> keys;
    std::vector<std::string> values;
    for (Answer rows = distinct("c_labels", ", any(c_keys), any(c_values)"); rows.more();) {
      const auto hash = rows.next<std::uint64_t>();
      rows.read(keys, values);
      const Labels labels = labels_of(keys, values);
      label_sets_[hash] = builder_.label_set({labels.begin(), labels.end()});
    }
  }

  void read_module_sets() {
    constexpr std::size_t max_lists_per_query = 2000;
    std::vector<std::uint64_t> keys;
    for (Answer rows = distinct("c_modules", ""); rows.more();) {
      keys.push_back(rows.next<std::uint64_t>());
      if (keys.size() < max_lists_per_query && rows.more()) continue;
      ModuleLists lists;
      read_module_lists(connection_, keys, lists);
      for (const std::uint64_t key : std::exchange(keys, {})) {
        PopulationBuilder::Pairs pairs;
        for (const ModuleIdentity& module : lists[key]) pairs.emplace_back(module.name, module.version);
        module_sets_[key] = builder_.module_set(pairs);
      }
    }
  }

  bool add_cell(Answer& rows) {
    const auto kind = kinds_.find(rows.next<std::uint64_t>());
    const auto labels = label_sets_.find(rows.next<std::uint64_t>());
    const auto modules = module_sets_.find(rows.next<std::uint64_t>());
    if (kind == kinds_.end() || labels == label_sets_.end() || modules == module_sets_.end()) return false;
    Cell cell = cell_of(kind->second);
    cell.label_set = labels->second;
    cell.module_set = modules->second;
    cell.host = builder_.name(rows.next<std::string>());
    std::uint8_t selected = 0;
    rows.read(cell.stack, cell.cpu, selected, cell.first, cell.last, cell.example, cell.cases);
    if (cell.first < 0) cell.first = cell.last = no_time;
    builder_.add(cell, selected != 0);
    builder_.count_timed_by_file(rows.next<std::uint64_t>());
    return true;
  }

  struct Kind {
    std::array<std::string, 8> texts;
    std::optional<Cell> cell;
  };

  const Cell& cell_of(Kind& kind) {
    if (kind.cell) return *kind.cell;
    const auto& [cluster, mechanism, site, program, message, site_module, suspect_module, traits] = kind.texts;
    return kind.cell.emplace(Cell{.cluster = builder_.cluster(cluster, mechanism, site),
                                  .trait_set = builder_.trait_set(traits),
                                  .program = builder_.name(program),
                                  .message = builder_.name(message),
                                  .site_module = builder_.name(site_module),
                                  .suspect_module = builder_.name(suspect_module)});
  }

  void list_cases() {
    for (Answer rows = connection_.select("SELECT c_kind, c_id, c_path, c_time FROM case_rows FINAL WHERE " + where_);
         rows.more();) {
      const auto kind = kinds_.find(rows.next<std::uint64_t>());
      CaseReference reference = read_reference(rows);
      if (kind != kinds_.end() && kind->second.cell)
        builder_.add_case(cell_of(kind->second).cluster, std::move(reference));
    }
  }

  const Connection& connection_;
  const PopulationQuery& query_;
  std::string where_;
  PopulationBuilder builder_;
  std::unordered_map<std::uint64_t, Kind> kinds_;
  std::unordered_map<std::uint64_t, Index> label_sets_;
  std::unordered_map<std::uint64_t, Index> module_sets_;
};

}  // namespace

Population read_population(const Connection& connection, const PopulationQuery& query) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (auto population = Reader(connection, query).read()) return std::move(*population);
  }
  fail("{}: its cases keep changing while they are read; try again when `label`, `rediagnose` or `prune` has finished",
       connection.location().name);
}

std::vector<CaseReference> read_references(const Connection& connection, std::span<const std::uint64_t> id_hashes) {
  std::vector<std::string> numbers;
  for (const std::uint64_t hash : id_hashes) numbers.push_back(std::to_string(hash));
  std::vector<CaseReference> references;
  for (const std::string& list : in_lists(numbers)) {
    Answer rows = connection.select(
        fmt::format("SELECT c_id, c_path, c_time FROM case_rows FINAL WHERE c_id_hash IN ({})", list));
    while (rows.more()) references.push_back(read_reference(rows));
  }
  return references;
}

}  // namespace inquest::clickhouse
