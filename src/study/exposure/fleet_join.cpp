#include "study/exposure/fleet_join.h"

#include <algorithm>
#include <map>
#include <set>

#include <unordered_map>
#include "base/text.h"
#include "model/build_labels.h"
#include "study/exposure/fleet_hours.h"
#include "study/thresholds.h"

namespace inquest {
namespace {

/// A date in `until` may mean the end of that day.
constexpr Time leeway = one_day;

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
    const std::vector<bool> is_listed =
        add_periods(population_, std::move(fleet), selection, sets_, result_, warnings_);
    label_cells();
    if (!wanted.empty()) keep_only(wanted);
    total_hours(population_, is_listed, result_, warnings_);
    find_trusted_labels();
    return std::move(result_);
  }

 private:
  /// The labels on which the service periods nearest in time agree.
  Index labels_at(std::span<const ServicePeriod> periods, Time time, bool& is_covered) {
    Time nearest = std::numeric_limits<Time>::max();
    Index set = 0;
    for (const ServicePeriod& service : periods) {
      const Time distance = service.distance_to(time);
      if (distance < nearest) {
        set = service.label_set;
      } else if (distance == nearest && set != service.label_set) {
        set = sets_.common_to(set, service.label_set);
      }
      nearest = std::min(nearest, distance);
    }
    is_covered = nearest <= leeway;
    return set;
  }

  void label_cells() {
    std::vector<std::span<const ServicePeriod>> by_host(population_.hosts.size());
    for (const ServicePeriod& service : result_.periods) {
      if (service.host >= by_host.size()) break;
      auto& own = by_host[service.host];
      own = {own.empty() ? &service : own.data(), own.size() + 1};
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
    std::erase_if(result_.periods, is_unwanted);
    mark_episodes(population_.cells);
    recount_clusters(population_);
  }

  void find_trusted_labels() {
    if (!result_.fits_selection) return;
    if (uncovered_ * 2 > covered_) {
      warnings_.push_back(
          "over a third of the crashes are on hosts, or at times, that the fleet does not cover; labels "
          "are compared with other crashes instead");
      return;
    }
    struct Votes {
      double agreeing = 0;
      double disagreeing = 0;
      bool is_contradicted = false;

      bool is_trusted() const { return disagreeing * thresholds::agreeing_for_each_other <= agreeing; }
    };
    std::map<std::string_view, Votes> by_key;
    for (const auto& [feature, label] : sets_.labels()) {
      Votes& votes = by_key[feature.name];
      votes.agreeing += agreeing_[label];
      votes.disagreeing += disagreeing_[label];
      if (disagreeing_[label] >= thresholds::min_episodes && disagreeing_[label] > agreeing_[label])
        votes.is_contradicted = true;
    }
    std::set<std::string> disputed;
    for (const auto& [feature, label] : sets_.labels()) {
      const Votes& of_key = by_key[feature.name];
      if (of_key.agreeing == 0) continue;
      // A range of builds needs the hours of each, so builds are trusted all together or not at all.
      const bool agrees = Votes{agreeing_[label], disagreeing_[label]}.is_trusted();
      if (names_a_build(feature.name) ? of_key.is_trusted() && !of_key.is_contradicted : agrees) {
        result_.trusted.resize(population_.features.size());
        result_.trusted[label] = true;
      } else if (!agrees && disagreeing_[label] >= thresholds::min_episodes) {
        disputed.insert(feature.name + "=" + feature.value);
      }
    }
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
