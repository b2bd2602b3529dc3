#include "app/study/fleet_reports.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "store/store.h"
#include "study/period.h"

namespace inquest {
namespace {

constexpr Time usual_interval = one_hour;

/// If not, the reports are those of some other fleet, however many there are.
bool most_crashing_hosts_report(const std::vector<HostSpan>& spans, const Population& population) {
  std::set<std::string> reporting;
  for (const HostSpan& span : spans) reporting.insert(to_lower(span.host));
  std::size_t heard = 0;
  std::size_t silent = 0;
  for (const std::string& host : population.hosts) {
    if (!host.empty()) ++(reporting.contains(to_lower(host)) ? heard : silent);
  }
  return heard >= silent;
}

}  // namespace

std::optional<Fleet> reported_fleet(Store& store, const Selection& selection, const Population& population) {
  std::vector<HostSpan> spans = store.host_spans(selection);
  if (spans.empty() || !most_crashing_hosts_report(spans, population)) return std::nullopt;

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
    reported = covering(reported, {span.first, until});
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
