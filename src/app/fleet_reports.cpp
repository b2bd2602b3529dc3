#include "app/fleet_reports.h"

#include <algorithm>
#include <set>

#include "store/store.h"
#include "study/denominators.h"

namespace inquest {

std::optional<Fleet> reported_fleet(Store& store, const Selection& selection, const Population& population) {
  constexpr Time usual_interval = 3600;
  std::vector<HostSpan> spans = store.host_spans(selection);
  if (spans.empty()) return std::nullopt;
  // Where most crashes come from hosts that never report, the reports are not the fleet.
  std::set<std::string_view> reporting;
  for (const HostSpan& span : spans) reporting.insert(span.host);
  const auto silent = std::ranges::count_if(
      population.hosts, [&](const std::string& host) { return !host.empty() && !reporting.contains(host); });
  if (static_cast<std::size_t>(silent) > reporting.size()) return std::nullopt;

  Fleet fleet;
  Period reported{spans.front().first, spans.front().first};
  for (HostSpan& span : spans) {
    // A report speaks for the time until the next one was due.
    const Time interval =
        span.reports > 1 ? (span.last - span.first) / static_cast<Time>(span.reports - 1) : usual_interval;
    const Time until = span.last + std::max<Time>(interval, 1);
    if (!fleet.empty() && fleet.back().host == span.host && fleet.back().until > span.first &&
        fleet.back().from < span.first)
      fleet.back().until = span.first;
    fleet.push_back(
        {.host = std::move(span.host), .from = span.first, .until = until, .labels = std::move(span.labels)});
    reported = {std::min(reported.from, span.first), std::max(reported.until, until)};
  }
  const std::optional<Period> crashes = period_of(population);
  if (crashes && overlap(reported, *crashes).length() * 3 >= crashes->length() * 2 && crashes->length() > 0)
    return fleet;

  // Reports that began after most of the crashes still say which hosts there are: each counts once, as it first was.
  const auto repeats = std::ranges::unique(fleet, {}, &FleetEntry::host);
  fleet.erase(repeats.begin(), repeats.end());
  for (FleetEntry& entry : fleet) entry.from = entry.until = std::nullopt;
  return fleet;
}

}  // namespace inquest
