#include "app/study/fleet_reports.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "store/store.h"
#include "study/counts/period.h"

namespace inquest {
namespace {

/// If most crashing hosts do not report, the reports describe some other fleet.
bool most_crashing_hosts_report(const std::vector<HostSpan>& spans, const Population& population,
                                const std::string& machine) {
  std::set<std::string> reporting;
  for (const HostSpan& span : spans) reporting.insert(to_lower(span.host));
  std::size_t machines = 0;
  std::size_t reporting_machines = 0;
  for (const Feature& feature : population.features) {
    if (feature.kind != Feature::Kind::label || feature.name != machine) continue;
    ++machines;
    reporting_machines += reporting.contains(to_lower(feature.value)) ? 1 : 0;
  }
  if (2 * reporting_machines > machines) return true;
  std::size_t with_reports = 0;
  std::size_t without_reports = 0;
  for (const std::string& host : population.hosts) {
    if (!host.empty()) ++(reporting.contains(to_lower(host)) ? with_reports : without_reports);
  }
  return with_reports >= without_reports;
}

std::set<std::string> selected_keys_that_hosts_report(const Selection& selection, const std::vector<HostSpan>& spans) {
  std::set<std::string> keys;
  for (const auto& label : selection.labels) {
    if (std::ranges::any_of(spans, [&](const HostSpan& span) { return span.labels.contains(label.first); }))
      keys.insert(label.first);
  }
  return keys;
}

bool every_case_has(const std::set<std::string>& keys, const Population& population) {
  if (keys.empty()) return true;
  const auto is_key = [&](Index label) { return keys.contains(population.features[label].name); };
  std::vector<bool> checked(population.feature_sets.size());
  for (const Cell& cell : population.cells) {
    if (checked[cell.label_set]) continue;
    checked[cell.label_set] = true;
    if (std::ranges::count_if(population.feature_sets[cell.label_set], is_key) != std::ssize(keys)) return false;
  }
  return true;
}

std::vector<std::string> hosts_losing_cores(const std::vector<HostSpan>& spans) {
  std::vector<std::string> hosts;
  for (const HostSpan& span : spans) {
    const auto route = span.labels.find(std::string(core_route_label));
    if (route != span.labels.end() && route->second == no_core_route && (hosts.empty() || hosts.back() != span.host))
      hosts.push_back(span.host);
  }
  return hosts;
}

}  // namespace

std::optional<Fleet> fleet_from_uptime(std::vector<HostSpan> spans, const Population& population,
                                       const std::string& machine) {
  if (spans.empty() || !most_crashing_hosts_report(spans, population, machine)) return std::nullopt;

  Fleet fleet;
  Period reported{spans.front().first, spans.front().first};
  for (HostSpan& span : spans) {
    // A host went off at some time before its next report was due. If only its labels changed, it stayed up.
    const Time until = span.last + std::max<Time>(span.interval / 2, 1);
    if (!fleet.empty() && fleet.back().host == span.host && span.first - *fleet.back().until <= 2 * span.interval)
      fleet.back().until = span.first;
    fleet.push_back(
        {.host = std::move(span.host), .from = span.first, .until = until, .labels = std::move(span.labels)});
    reported = covering(reported, {span.first, until});
  }
  const std::optional<Period> crashes = period_of(population);
  if (crashes && overlap(reported, *crashes).length() * 3 >= crashes->length() * 2 && crashes->length() > 0)
    return fleet;

  // Reports that began after most of the crashes still list the hosts. Each host counts once, with its first labels.
  const auto repeats = std::ranges::unique(fleet, {}, &FleetEntry::host);
  fleet.erase(repeats.begin(), repeats.end());
  for (FleetEntry& entry : fleet) entry.from = entry.until = std::nullopt;
  return fleet;
}

CasesAndFleet read_with_host_reports(Store& store, const PopulationQuery& query, const std::string& machine) {
  // A host's labels can change, so its spans with other values are needed too: cases in those spans must not match.
  Selection hosts_and_times = query.selection;
  std::erase_if(hosts_and_times.labels, [](const auto& label) { return label.first != "host"; });
  std::vector<HostSpan> spans = store.host_uptime(hosts_and_times);

  const std::set<std::string> keys = selected_keys_that_hosts_report(query.selection, spans);
  PopulationQuery wider = query;
  for (const std::string& key : keys) wider.selection.labels.emplace_back(key, absent_label);
  CasesAndFleet result{.population = store.population(wider), .hosts_losing_cores = hosts_losing_cores(spans)};
  if (!every_case_has(keys, result.population)) {
    result.fleet = fleet_from_uptime(spans, result.population, machine);
    if (result.fleet) return result;
    // Too few hosts report, so only the cases' own labels count.
    result.population = store.population(query);
  }
  keep_selected_spans(spans, query.selection);
  result.fleet = fleet_from_uptime(std::move(spans), result.population, machine);
  return result;
}

}  // namespace inquest
