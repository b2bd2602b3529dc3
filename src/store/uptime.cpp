#include "store/uptime.h"

#include <algorithm>
#include <cstdlib>

namespace inquest {
namespace {

/// How often a collector reports unless it is told otherwise.
constexpr Time default_interval = 3600;

/// The host's own interval, if a third of its gaps agree on one. The reports of a host that is seldom up for long come
/// only when it starts, and their gaps are the times when it was off.
Time usual_interval(std::vector<Time> gaps) {
  if (gaps.empty()) return default_interval;
  const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, median);
  const auto agreeing =
      std::ranges::count_if(gaps, [&](Time gap) { return std::abs(gap - *median) <= *median / 50 + 5; });
  const bool is_regular =
      agreeing >= 2 && 3 * agreeing >= std::ssize(gaps) && *median <= seconds_per_day + default_interval;
  return is_regular ? std::max<Time>(*median, 1) : default_interval;
}

}  // namespace

std::vector<HostSpan> find_uptime(std::span<const HostDay> days) {
  std::vector<std::pair<Time, const HostDay*>> reports;
  for (const HostDay& day : days) {
    for (const Time time : day.times) reports.emplace_back(time, &day);
  }
  std::ranges::sort(reports);
  std::vector<Time> gaps;
  for (std::size_t i = 1; i < reports.size(); ++i) gaps.push_back(reports[i].first - reports[i - 1].first);
  const Time interval = usual_interval(std::move(gaps));

  std::vector<HostSpan> spans;
  const HostDay* previous = nullptr;
  for (const auto& [time, day] : reports) {
    if (previous == nullptr || 2 * (time - spans.back().last) > 5 * interval ||
        (day != previous && day->labels != previous->labels))
      spans.push_back({.host = day->host, .labels = day->labels, .first = time, .interval = interval});
    spans.back().last = time;
    ++spans.back().reports;
    previous = day;
  }
  return spans;
}

}  // namespace inquest
