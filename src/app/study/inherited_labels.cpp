#include "app/study/inherited_labels.h"

#include <algorithm>
#include <numeric>
#include "store/store.h"
#include "study/exposure/fleet_join.h"

namespace inquest {
namespace {

using Entries = std::vector<const FleetEntry*>;

/// `entries` are one host's, in order of time. Each reaches halfway to its neighbours.
void add_periods(const std::string& host, const Entries& entries,
                 const std::function<bool(const FleetEntry*)>& is_wanted, std::vector<HostPeriod>& periods) {
  if (std::ranges::all_of(entries, is_wanted)) return periods.push_back({host});
  Time from = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Time until = HostPeriod().until;
    if (i + 1 < entries.size()) {
      const std::optional<Time> next = entries[i + 1]->from;
      // Rows without dates that disagree say nothing of any one case.
      if (!next) return;
      until = std::midpoint(std::min(entries[i]->until.value_or(*next), *next), *next);
    }
    if (is_wanted(entries[i]) && i > 0 && is_wanted(entries[i - 1])) {
      periods.back().until = until;
    } else if (is_wanted(entries[i])) {
      periods.push_back({host, from, until});
    }
    from = std::max<Time>(until, 0);
  }
}

Fleet reported_fleet(Store& store, const Selection& selection) {
  Fleet fleet;
  for (HostSpan& span : store.host_spans({selection.since, selection.until}))
    fleet.push_back({std::move(span.host), std::nullopt, span.first, span.last + 1, std::move(span.labels)});
  return fleet;
}

}  // namespace

Selection with_inherited_labels(Store& store, const std::optional<Fleet>& fleet, Selection selection) {
  auto wanted = selection.values_by_key();
  wanted.erase("host");
  if (wanted.empty()) return selection;
  const Fleet reported = fleet ? Fleet() : reported_fleet(store, selection);
  const Fleet& known = fleet ? *fleet : reported;
  std::map<std::string, Entries> by_host;
  for (const FleetEntry& entry : known) by_host[to_lower(entry.host)].push_back(&entry);
  for (auto& [host, entries] : by_host) std::ranges::stable_sort(entries, {}, &FleetEntry::from);
  for (const auto& filter : wanted) {
    if (!fleet_has_label(known, filter.first)) continue;
    const auto is_wanted = [&](const FleetEntry* entry) {
      const auto label = entry->labels.find(filter.first);
      return label != entry->labels.end() && std::ranges::count(filter.second, label->second) > 0;
    };
    std::vector<HostPeriod>& periods = selection.inherited[filter.first];
    for (const auto& [host, entries] : by_host) add_periods(host, entries, is_wanted, periods);
  }
  return selection;
}

}  // namespace inquest
