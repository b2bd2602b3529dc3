#include "store/population_reader.h"

#include <algorithm>
#include <set>
#include <span>

#include "model/case.h"
#include "store/feature_sets.h"

namespace inquest {
namespace {

constexpr std::uint64_t cases_in_a_loop = 10;

struct Fact {
  std::int64_t row = 0;
  std::int64_t cluster = 0;
  std::int64_t fingerprint = 0;
  std::optional<Time> time;
  Cell cell;
  std::int64_t program = 0;
  std::int64_t message = 0;
  std::int64_t site_module = 0;
  std::int64_t suspect_module = 0;
};

auto cell_key(const Cell& c) {
  return std::tie(c.cluster, c.host, c.program, c.label_set, c.module_set, c.cpu);
}

class Reader {
 public:
  Reader(Database& database, bool list_cases) : database_(database), list_cases_(list_cases) {}

  Population read() {
    std::vector<Fact> facts = scan();
    std::sort(facts.begin(), facts.end(), [](const Fact& a, const Fact& b) {
      return std::tie(a.cluster, a.cell.host, a.fingerprint, a.time, a.row) <
             std::tie(b.cluster, b.cell.host, b.fingerprint, b.time, b.row);
    });
    std::vector<std::pair<Cluster, std::span<Fact>>> clusters;
    for (auto first = facts.begin(); first != facts.end();) {
      const auto last =
          std::find_if(first, facts.end(), [&](const Fact& fact) { return fact.cluster != first->cluster; });
      clusters.emplace_back(summarise({first, last}), std::span(first, last));
      first = last;
    }
    std::sort(clusters.begin(), clusters.end(), [](const auto& a, const auto& b) {
      return std::tie(b.first.count, a.first.id) < std::tie(a.first.count, b.first.id);
    });
    for (auto& [cluster, members] : clusters) {
      add_cells(members);
      population_.clusters.push_back(std::move(cluster));
    }
    return std::move(population_);
  }

 private:
  std::vector<Fact> scan() {
    FeatureSets sets(database_, population_);
    std::unordered_map<std::int64_t, Index> hosts;
    std::unordered_map<std::int64_t, Index> programs;
    std::vector<Fact> facts;
    Rows rows = database_.select(
        "SELECT n, cluster, stack_fingerprint, time, host, program, label_set, module_set, coalesce(cpu, -1), message, "
        "site_module, "
        "suspect_module, time_source FROM case_facts");
    while (rows.next()) {
      Fact fact{rows.integer(0), rows.integer(1), rows.integer(2),  rows.optional_integer(3), {},
                rows.integer(5), rows.integer(9), rows.integer(10), rows.integer(11)};
      const auto [host, is_new] =
          hosts.try_emplace(rows.optional_integer(4).value_or(-fact.row), static_cast<Index>(hosts.size()));
      if (is_new) population_.hosts.push_back(name(rows.integer(4)));
      fact.cell = {.host = host->second,
                   .program = programs.try_emplace(fact.program, static_cast<Index>(programs.size())).first->second,
                   .label_set = sets.of_labels(rows.integer(6), fact.row),
                   .module_set = sets.of_modules(rows.integer(7)),
                   .cpu = static_cast<std::int32_t>(rows.integer(8)),
                   .cases = 1};
      if (rows.integer(12) == static_cast<int>(TimeSource::file)) ++population_.cases_timed_by_file;
      facts.push_back(fact);
    }
    population_.program_count = programs.size();
    return facts;
  }

  std::string name(std::int64_t number) {
    if (number == 0) return {};
    Rows rows = database_.select("SELECT name FROM names WHERE n = ?", number);
    return rows.next() ? rows.text(0) : "";
  }

  CaseReference reference(std::int64_t row) {
    Rows rows = database_.select("SELECT id, path FROM case_details WHERE n = ?", row);
    rows.next();
    return {rows.text(0), rows.text(1)};
  }

  /// The name that most of the cases have in this field, ignoring those that have none.
  std::string commonest(std::span<const Fact> facts, std::int64_t Fact::* field) {
    std::map<std::int64_t, std::size_t> counts;
    for (const Fact& fact : facts) {
      if (fact.*field != 0) ++counts[fact.*field];
    }
    const auto most = std::max_element(counts.begin(), counts.end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    return most == counts.end() ? "" : name(most->first);
  }

  /// An episode counts where its first case does.
  void mark_episodes(std::span<Fact> facts, Cluster& cluster) {
    for (auto first = facts.begin(); first != facts.end();) {
      const auto last = std::adjacent_find(first, facts.end(), [](const Fact& a, const Fact& b) {
        return a.cell.host != b.cell.host || a.fingerprint != b.fingerprint || !a.time || !b.time ||
               *b.time - *a.time > episode_gap;
      });
      const auto end = last == facts.end() ? last : last + 1;
      first->cell.episodes = 1;
      ++cluster.episodes;
      const auto cases = static_cast<std::uint64_t>(end - first);
      if (cases >= cases_in_a_loop)
        cluster.loops.push_back(
            {population_.hosts[first->cell.host], cases, first->time.value_or(0), (end - 1)->time.value_or(0)});
      first = end;
    }
    std::sort(cluster.loops.begin(), cluster.loops.end(),
              [](const auto& a, const auto& b) { return std::tie(b.cases, a.from) < std::tie(a.cases, b.from); });
  }

  Cluster summarise(std::span<Fact> facts) {
    Rows key = database_.select("SELECT id, mechanism, site FROM cluster_keys WHERE n = ?", facts.front().cluster);
    key.next();
    Cluster cluster{.id = key.text(0), .mechanism = key.text(1), .site = key.text(2), .count = facts.size()};
    mark_episodes(facts, cluster);
    std::set<std::int64_t> programs;
    const Fact* latest = &facts.front();
    for (const Fact& fact : facts) {
      const bool new_host = &fact == &facts.front() || fact.cell.host != (&fact - 1)->cell.host;
      if (new_host) ++(population_.hosts[fact.cell.host].empty() ? cluster.cases_without_host : cluster.hosts);
      if (fact.time) cluster.first_seen = std::min(*fact.time, cluster.first_seen.value_or(*fact.time));
      if (fact.time > latest->time) latest = &fact;
      if (fact.program != 0) programs.insert(fact.program);
    }
    cluster.last_seen = latest->time;
    cluster.example = reference(latest->row);
    for (const std::int64_t program : programs) cluster.programs.push_back(name(program));
    std::sort(cluster.programs.begin(), cluster.programs.end());
    cluster.message = commonest(facts, &Fact::message);
    cluster.site_module = commonest(facts, &Fact::site_module);
    cluster.suspect_module = commonest(facts, &Fact::suspect_module);
    if (list_cases_) {
      auto& cases = cluster.cases.emplace();
      for (const Fact& fact : facts) cases.push_back(reference(fact.row));
      std::sort(cases.begin(), cases.end(),
                [](const auto& a, const auto& b) { return std::tie(a.path, a.id) < std::tie(b.path, b.id); });
    }
    return cluster;
  }

  void add_cells(std::span<Fact> facts) {
    std::vector<Cell>& cells = population_.cells;
    std::sort(facts.begin(), facts.end(),
              [](const Fact& a, const Fact& b) { return cell_key(a.cell) < cell_key(b.cell); });
    for (Fact& fact : facts) {
      fact.cell.cluster = static_cast<Index>(population_.clusters.size());
      if (cells.empty() || cell_key(cells.back()) != cell_key(fact.cell)) {
        cells.push_back(fact.cell);
      } else {
        cells.back().episodes += fact.cell.episodes;
        cells.back().cases += fact.cell.cases;
      }
    }
  }

  Database& database_;
  bool list_cases_;
  Population population_;
};

}  // namespace

Population read_population(Database& database, bool list_cases) {
  const Transaction snapshot(database, false);
  return Reader(database, list_cases).read();
}

}  // namespace inquest
