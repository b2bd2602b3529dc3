#include "study/exposure/fleet_hours.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/text.h"
#include "study/thresholds.h"

namespace inquest {
namespace {

constexpr double hour = one_hour;
constexpr std::size_t hosts_in_a_warning = 5;

double median_or_one(std::vector<double> values) {
  if (values.empty()) return 1;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

void sort_by_host(std::vector<ServicePeriod>& periods) {
  std::ranges::stable_sort(periods, {}, &ServicePeriod::host);
}

void drop_repeats(Fleet& fleet) {
  const auto key = [](const FleetEntry& e) { return std::tie(e.host, e.from, e.until, e.labels, e.hours); };
  std::sort(fleet.begin(), fleet.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  fleet.erase(std::unique(fleet.begin(), fleet.end(), [&](const auto& a, const auto& b) { return key(a) == key(b); }),
              fleet.end());
}

/// The hours are counted in the time in which crashes were collected, within the selection.
void set_window(const Population& population, const Fleet& fleet, const Selection& selection, Denominators& result) {
  std::optional<Period> dated;
  bool all_dated = true;
  for (const FleetEntry& entry : fleet) {
    all_dated = all_dated && entry.from && entry.until;
    for (const auto& time : {entry.from, entry.until}) {
      if (time) dated = covering(dated.value_or(Period{*time, *time}), {*time, *time});
    }
  }
  const auto narrowed = [&](Period period) {
    return overlap(period, {selection.since.value_or(period.from), selection.until.value_or(period.until)});
  };
  Period seen = period_of(population).value_or(dated.value_or(Period{}));
  // Several clusters together show when crashes were collected. A single cluster may simply have begun late.
  const auto studied = std::ranges::count_if(population.clusters,
                                             [](const Cluster& c) { return c.episodes >= thresholds::min_episodes; });
  if (all_dated && dated && studied < 2) {
    seen = covering(seen, *dated);
    result.observed = narrowed(seen);
  }
  result.window = narrowed({seen.from - episode_gap, seen.until + episode_gap});
}

/// Matches the fleet's hosts with the cases': as they are, or else in any letter case.
class HostMatcher {
 public:
  explicit HostMatcher(const std::vector<std::string>& hosts) : hosts_(hosts), is_listed_(hosts.size()) {
    for (Index host = 0; host < hosts.size(); ++host) numbers_.emplace(hosts[host], host);
    for (Index host = 0; host < hosts.size(); ++host) numbers_.emplace(to_lower(hosts[host]), host);
  }

  Index number_of(const std::string& name) {
    auto found = numbers_.find(name);
    if (found == numbers_.end()) found = numbers_.find(to_lower(name));
    if (found == numbers_.end()) {
      found = numbers_.emplace(to_lower(name), static_cast<Index>(hosts_.size() + without_cases_.size())).first;
      without_cases_.push_back(name);
    }
    if (found->second < hosts_.size()) is_listed_[found->second] = true;
    return found->second;
  }

  /// Most hosts never crash, so unmatched fleet hosts are mentioned only if some crashing hosts are unmatched too.
  void warn_of_strangers(Warnings& warnings) const {
    std::vector<std::string> strangers;
    for (Index host = 0; host < hosts_.size(); ++host) {
      if (!is_listed_[host] && !hosts_[host].empty()) strangers.push_back(hosts_[host]);
    }
    if (strangers.empty()) return;
    std::string warning =
        fmt::format("the fleet lacks {} that crashed ({}); each gets the median hours and none of the fleet's labels",
                    counted(strangers.size(), "host"), list_in_words(strangers, hosts_in_a_warning));
    if (!without_cases_.empty()) {
      warning += fmt::format("; no case matches {} of the fleet ({}), so check that both spell the names alike",
                             counted(without_cases_.size(), "host"), list_in_words(without_cases_, hosts_in_a_warning));
    }
    warnings.push_back(std::move(warning));
  }

  const std::vector<bool>& is_listed() const { return is_listed_; }

 private:
  const std::vector<std::string>& hosts_;
  std::unordered_map<std::string, Index> numbers_;
  std::vector<bool> is_listed_;
  std::vector<std::string> without_cases_;
};

}  // namespace

std::vector<bool> add_periods(const Population& population, Fleet fleet, const Selection& selection, LabelSets& sets,
                              Denominators& result, Warnings& warnings) {
  drop_repeats(fleet);
  set_window(population, fleet, selection, result);
  HostMatcher hosts(population.hosts);
  std::vector<double> given_rates;
  std::vector<std::size_t> without_hours;
  for (const FleetEntry& entry : fleet) {
    ServicePeriod service{hosts.number_of(entry.host), sets.of(entry.labels), entry.from, entry.until};
    const Period span = service.span(result.window);
    const double inside = overlap(span, result.window).length();
    service.hours = inside / hour;
    if (!entry.hours) {
      without_hours.push_back(result.periods.size());
    } else if (span.length() > 0) {
      service.hours = *entry.hours * inside / span.length();
      given_rates.push_back(*entry.hours * hour / span.length());
    }
    result.periods.push_back(service);
  }
  // Given hours may be in any unit (core hours, say), so a blank among them takes their median.
  const double rate = median_or_one(std::move(given_rates));
  for (const std::size_t i : without_hours) result.periods[i].hours *= rate;
  sort_by_host(result.periods);
  hosts.warn_of_strangers(warnings);
  return hosts.is_listed();
}

void total_hours(const Population& population, const std::vector<bool>& is_listed, Denominators& result,
                 Warnings& warnings) {
  std::map<Index, double> hours;
  for (const ServicePeriod& service : result.periods) {
    if (service.hours > 0) hours[service.host] += service.hours;
  }
  std::vector<double> each;
  each.reserve(hours.size());
  for (const auto& [host, sum] : hours) each.push_back(sum);
  const double usual = median_or_one(std::move(each));
  result.hosts = hours.size();
  std::vector<std::string> idle;
  for (const Cell& cell : population.cells) {
    if (population.hosts[cell.host].empty() || !hours.try_emplace(cell.host, usual).second) continue;
    if (is_listed[cell.host]) idle.push_back(population.hosts[cell.host]);
    result.periods.push_back({.host = cell.host, .label_set = cell.label_set, .hours = usual});
    ++result.hosts;
  }
  sort_by_host(result.periods);
  for (const ServicePeriod& service : result.periods) result.hours += service.hours;
  if (idle.empty()) return;
  std::ranges::sort(idle);
  warnings.push_back(fmt::format("the fleet has no hours for {} that crashed ({}); each is given the median",
                                 counted(idle.size(), "host"), list_in_words(idle, hosts_in_a_warning)));
}

}  // namespace inquest
