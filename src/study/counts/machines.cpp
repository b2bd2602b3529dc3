#include "study/counts/machines.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "model/build_labels.h"
#include "study/thresholds.h"

namespace inquest {
namespace {

constexpr Index none = std::numeric_limits<Index>::max();

/// Each feature set's label with this key, which is taken out of the set.
std::vector<Index> take_labels(Population& population, const std::string& key) {
  std::vector<bool> has_key;
  has_key.reserve(population.features.size());
  for (const Feature& feature : population.features)
    has_key.push_back(feature.kind == Feature::Kind::label && to_lower(feature.name) == to_lower(key));
  std::vector<Index> labels;
  for (std::vector<Index>& set : population.feature_sets) {
    const auto label = std::ranges::find_if(set, [&](Index feature) { return has_key[feature]; });
    labels.push_back(label == set.end() ? none : *label);
    if (label != set.end()) set.erase(label);
  }
  return labels;
}

bool is_named_like_a_machine(const std::string& key) {
  const std::string name = to_lower(key);
  return std::ranges::any_of(std::array{"node", "machine", "host", "hypervisor"},
                             [&](auto word) { return contains(name, word); }) &&
         std::ranges::none_of(std::array{"type", "pool", "group", "class", "model"},
                              [&](auto word) { return contains(name, word); });
}

/// Nothing if too few hosts crashed twice to tell.
std::optional<bool> are_hosts_short_lived(const Population& population) {
  std::vector<std::optional<Period>> lives(population.hosts.size());
  for (const Cell& cell : population.cells) {
    const Period own{cell.first, cell.first};
    if (cell.first != no_time && cell.episodes > 0) lives[cell.host] = covering(lives[cell.host].value_or(own), own);
  }
  const double studied = period_of(population).value_or(Period{}).length();
  double twice = 0;
  double briefly = 0;
  for (const std::optional<Period>& life : lives) {
    if (!life || life->length() == 0) continue;
    twice += 1;
    briefly += life->length() <= thresholds::short_life * studied ? 1 : 0;
  }
  if (twice < thresholds::enough_controls / 2) return std::nullopt;
  return briefly >= thresholds::short_lived_hosts * twice;
}

}  // namespace

void move_to_machines(Population& population, Denominators* fleet, const std::string& key, Warnings& warnings) {
  const std::vector<Index> labels = take_labels(population, key);
  std::vector<std::string> names;
  std::unordered_map<std::string, Index> by_name;
  std::unordered_map<Index, Index> nameless;
  const auto number_of = [&](Index host, Index label_set) {
    const std::string& name = labels[label_set] != none        ? population.features[labels[label_set]].value
                              : host < population.hosts.size() ? population.hosts[host]
                                                               : population.names.front();
    const auto next = static_cast<Index>(names.size());
    const Index number =
        name.empty() ? nameless.try_emplace(host, next).first->second : by_name.try_emplace(name, next).first->second;
    if (number == next) names.push_back(name);
    return number;
  };
  std::uint64_t cases = 0;
  std::uint64_t unlabelled = 0;
  for (Cell& cell : population.cells) {
    cases += cell.cases;
    unlabelled += labels[cell.label_set] == none ? cell.cases : 0;
    cell.host = number_of(cell.host, cell.label_set);
  }
  if (cases > 0 && unlabelled == cases) {
    warnings.push_back(
        fmt::format("no case has the label '{}' that --machine names, so each host is taken as a machine", key));
  } else if (unlabelled > 0) {
    warnings.push_back(fmt::format("no '{}' label on {}: each of their hosts is taken as a machine", key,
                                   counted(unlabelled, "case")));
  }
  const std::size_t crashing = names.size();
  if (fleet != nullptr) {
    std::set<Index> running;
    for (ServicePeriod& period : fleet->periods) {
      period.host = number_of(period.host, period.label_set);
      if (period.hours > 0) running.insert(period.host);
    }
    std::ranges::stable_sort(fleet->periods, {}, &ServicePeriod::host);
    fleet->hosts = running.size();
  }
  names.resize(crashing);
  population.hosts = std::move(names);
  std::ranges::stable_sort(population.cells, {},
                           [](const Cell& c) { return std::tie(c.cluster, c.host, c.stack, c.first); });
  mark_episodes(population.cells);
  recount_clusters(population);
}

void move_to_machines(Fleet& fleet, const std::string& key) {
  for (FleetEntry& entry : fleet) {
    if (auto machine = entry.labels.extract(to_lower(key))) entry.host = std::move(machine.mapped());
  }
}

bool lists_the_hosts(const Fleet& fleet, const Population& population) {
  std::unordered_set<std::string> listed;
  for (const FleetEntry& entry : fleet) listed.insert(to_lower(entry.host));
  const auto known =
      std::ranges::count_if(population.hosts, [&](const std::string& host) { return listed.contains(to_lower(host)); });
  return 2 * known >= std::ranges::count_if(population.hosts, [](const std::string& host) { return !host.empty(); });
}

void suggest_machine_label(const Population& population, Warnings& warnings) {
  const std::optional<bool> short_lived = are_hosts_short_lived(population);
  if (short_lived == false) return;
  std::map<std::string_view, std::size_t> values;
  for (const Feature& feature : population.features) {
    if (feature.kind == Feature::Kind::label) ++values[feature.name];
  }
  const auto hosts =
      static_cast<std::size_t>(std::ranges::count_if(population.hosts, [](const auto& host) { return !host.empty(); }));
  std::optional<std::pair<bool, std::size_t>> best_rank;
  std::string best;
  for (const auto& [name, count] : values) {
    const std::string key(name);
    const std::pair rank(is_named_like_a_machine(key), count);
    const bool is_plausible =
        rank.first ? count >= thresholds::min_hosts : short_lived && count >= thresholds::min_machines;
    if (!is_plausible || names_a_build(key) || hosts < 2 * count || rank <= best_rank) continue;
    // A host stays on one machine.
    std::vector<Index> of_host(population.hosts.size(), none);
    const bool stays = std::ranges::all_of(population.cells, [&](const Cell& cell) {
      return std::ranges::all_of(population.feature_sets[cell.label_set], [&](Index label) {
        if (population.features[label].name != key) return true;
        const Index before = std::exchange(of_host[cell.host], label);
        return before == none || before == label;
      });
    });
    if (stays) std::tie(best_rank, best) = std::pair(rank, key);
  }
  if (!best_rank) return;
  warnings.push_back(
      fmt::format("the hosts look short-lived, like pods: {} share {} of the label '{}'; if that names the machine, "
                  "give --machine {}",
                  counted(hosts, "host"), counted(best_rank->second, "value"), best, best));
}

}  // namespace inquest
