#include "study/time/timeline.h"

#include <algorithm>

#include "study/counts/period.h"

namespace inquest {

std::optional<TimeAxis> time_axis(const Population& population) {
  constexpr Time max_bins = 120;
  const std::optional<Period> period = period_of(population);
  if (!period) return std::nullopt;
  const auto [first, last] = *period;
  const Time least = (last - first) / (max_bins - 2) + 1;
  Time step = (least + one_week - 1) / one_week * one_week;
  for (const Time round : {one_day, 6 * one_hour, one_hour, episode_gap}) {
    if (round >= least) step = round;
  }
  const Time start = first - (first % step + step) % step;
  return TimeAxis{start, step, static_cast<std::size_t>((last - start) / step + 1)};
}

Timeline timeline(const Population& population, std::span<const Cell> cells, const std::optional<TimeAxis>& axis,
                  std::size_t max_hosts) {
  // An episode weighs as ten cases, so that both a busy host and a long loop get a row.
  std::map<Index, std::pair<std::uint64_t, std::uint64_t>> counts;
  for (const Cell& cell : cells) {
    if (population.hosts[cell.host].empty()) continue;
    counts[cell.host].first += cell.cases;
    counts[cell.host].second += cell.episodes;
  }
  std::vector<std::pair<Index, std::uint64_t>> busiest;
  busiest.reserve(counts.size());
  for (const auto& [host, count] : counts) busiest.emplace_back(host, count.first + 9 * count.second);
  std::stable_sort(busiest.begin(), busiest.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  busiest.resize(std::min(busiest.size(), max_hosts));

  Timeline result;
  std::map<Index, std::size_t> rows;
  for (const auto& [host, count] : busiest) {
    rows[host] = result.hosts.size();
    result.hosts.push_back({.host = population.hosts[host]});
  }
  HostTimeline rest;
  result.cases.resize(axis ? axis->bins : 0);
  result.episodes.resize(result.cases.size());
  for (const Cell& cell : cells) {
    const auto own = rows.find(cell.host);
    HostTimeline& row = own == rows.end() ? rest : result.hosts[own->second];
    row.count += cell.cases;
    row.episodes += cell.episodes;
    if (!axis || cell.first == no_time) continue;
    const auto bin = static_cast<std::size_t>((cell.first - axis->start) / axis->step);
    result.cases[bin] += cell.cases;
    result.episodes[bin] += cell.episodes;
    row.cases[bin] += cell.cases;
  }
  if (max_hosts > 0 && rest.count > 0) result.hosts.push_back(std::move(rest));
  return result;
}

}  // namespace inquest
