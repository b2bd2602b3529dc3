#include "study/fleet_join.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "study/feature_counts.h"
#include "study/fleet_hours.h"

namespace inquest {
namespace {

/// A date in `until` may mean the end of that day.
constexpr Time leeway = one_day;
/// The fleet is trusted on a label if at least this many episodes agree with it for each one that disagrees.
constexpr double agreeing_for_each_other = 9;

class Join {
 public:
  Join(Population& population, Warnings& warnings) : population_(population), warnings_(warnings), sets_(population) {}

  Denominators run(Fleet fleet, const Selection& selection) {
    std::map<std::string, std::set<std::string>> wanted;
    for (const auto& [key, value] : selection.labels) wanted[key].insert(value);
    std::erase_if(wanted, [&](const auto& filter) {
      if (filter.first == "host" || fleet_has_label(fleet, filter.first)) return false;
      warnings_.push_back(
          fmt::format("the fleet has no label '{}', so its hours cannot be narrowed to the selected "
                      "cases; labels are compared with other crashes instead",
                      filter.first));
      result_.fits_selection = false;
      return true;
    });
    if (const auto hosts = wanted.extract("host")) {
      std::set<std::string> names;
      for (const std::string& host : hosts.mapped()) names.insert(to_lower(host));
      std::erase_if(fleet, [&](const FleetEntry& entry) { return !names.contains(to_lower(entry.host)); });
    }
    const std::vector<bool> is_listed = add_stints(population_, std::move(fleet), selection, sets_, result_, warnings_);
    label_cells();
    if (!wanted.empty()) keep_only(wanted);
    total_hours(population_, is_listed, result_, warnings_);
    find_shares();
    return std::move(result_);
  }

 private:
  /// The labels on which the service periods nearest in time agree.
  Index labels_at(std::span<const ServicePeriod> stints, Time time, bool& is_covered) {
    Time nearest = std::numeric_limits<Time>::max();
    Index set = 0;
    for (const ServicePeriod& stint : stints) {
      const Time distance = stint.distance_to(time);
      if (distance < nearest) {
        set = stint.label_set;
      } else if (distance == nearest && set != stint.label_set) {
        set = sets_.common_to(set, stint.label_set);
      }
      nearest = std::min(nearest, distance);
    }
    is_covered = nearest <= leeway;
    return set;
  }

  void label_cells() {
    std::vector<std::span<const ServicePeriod>> by_host(population_.hosts.size());
    for (const ServicePeriod& stint : result_.stints) {
      if (stint.host >= by_host.size()) break;
      auto& own = by_host[stint.host];
      own = {own.empty() ? &stint : own.data(), own.size() + 1};
    }
    struct Merged {
      Index set = 0;
      double episodes = 0;
    };
    std::unordered_map<std::uint64_t, Merged> merged;
    for (Cell& cell : population_.cells) {
      bool is_covered = false;
      const Index of_host = labels_at(by_host[cell.host], cell.first, is_covered);
      if (&cell == population_.cells.data() || cell.host != (&cell - 1)->host) ++(is_covered ? covered_ : uncovered_);
      if (by_host[cell.host].empty()) continue;
      const auto [entry, is_new] = merged.try_emplace(std::uint64_t{cell.label_set} << 32 | of_host);
      // A case's own label takes precedence, because it was recorded at the time of the crash.
      if (is_new) entry->second.set = sets_.filled_from(cell.label_set, of_host);
      entry->second.episodes += cell.episodes;
      cell.label_set = entry->second.set;
    }
    agreeing_.resize(population_.features.size());
    disagreeing_.resize(population_.features.size());
    for (const auto& [key, entry] : merged) {
      const auto& of_host = population_.feature_sets[static_cast<Index>(key)];
      for (const Index label : population_.feature_sets[entry.set])
        (std::ranges::binary_search(of_host, label) ? agreeing_ : disagreeing_)[label] += entry.episodes;
    }
  }

  void keep_only(const std::map<std::string, std::set<std::string>>& wanted) {
    const auto is_unwanted = [&](const auto& item) {
      const auto& set = population_.feature_sets[item.label_set];
      return wanted.size() != static_cast<std::size_t>(std::ranges::count_if(set, [&](Index label) {
               const auto values = wanted.find(population_.features[label].name);
               return values != wanted.end() && values->second.contains(population_.features[label].value);
             }));
    };
    std::erase_if(population_.cells, is_unwanted);
    std::erase_if(result_.stints, is_unwanted);
    mark_episodes(population_.cells);
    recount_clusters(population_);
  }

  void find_shares() {
    if (!result_.fits_selection) return;
    if (uncovered_ * 2 > covered_) {
      warnings_.push_back(
          "over a third of the crashes are on hosts, or at times, that the fleet does not cover; labels "
          "are compared with other crashes instead");
      return;
    }
    std::set<std::string> keys;
    for (const ServicePeriod& stint : result_.stints) {
      for (const Index label : population_.feature_sets[stint.label_set]) {
        if (agreeing_[label] > 0) keys.insert(population_.features[label].name);
      }
    }
    std::set<std::string> disputed;
    for (const auto& [feature, label] : sets_.labels()) {
      if (!keys.contains(feature.name)) continue;
      if (disagreeing_[label] * agreeing_for_each_other <= agreeing_[label]) {
        result_.shares[label] = 0;
      } else if (disagreeing_[label] >= min_episodes) {
        disputed.insert(feature.name + "=" + feature.value);
      }
    }
    result_.shares = result_.shares_among(population_, [](const auto&) { return true; });
    if (disputed.empty()) return;
    warnings_.push_back(
        fmt::format("cases have {} but the fleet gives their hosts other values; these labels are "
                    "compared with other crashes instead",
                    list_in_words({disputed.begin(), disputed.end()}, 3)));
  }

  Population& population_;
  Warnings& warnings_;
  Denominators result_;
  LabelSets sets_;
  /// For each label, the episodes that have it: on hosts where the fleet agrees, and on hosts where it disagrees.
  std::vector<double> agreeing_;
  std::vector<double> disagreeing_;
  std::uint64_t covered_ = 0;
  std::uint64_t uncovered_ = 0;
};

}  // namespace

Denominators join_fleet(Population& population, Fleet fleet, const Selection& selection, Warnings& warnings) {
  return Join(population, warnings).run(std::move(fleet), selection);
}

bool fleet_has_label(const Fleet& fleet, const std::string& key) {
  return std::any_of(fleet.begin(), fleet.end(), [&](const FleetEntry& entry) { return entry.labels.contains(key); });
}

}  // namespace inquest
