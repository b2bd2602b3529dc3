#include "study/fleet_join.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace inquest {
namespace {

constexpr double hour = 3600;
/// A date in `until` may mean the end of that day.
constexpr Time leeway = Time{24} * 3600;

class Join {
 public:
  Join(Population& population, Warnings& warnings) : population_(population), warnings_(warnings) {
    for (Index i = 0; i < population.features.size(); ++i) {
      if (population.features[i].kind == Feature::Kind::label) labels_[population.features[i]] = i;
    }
  }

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
    add_stints(std::move(fleet), selection);
    label_cells();
    if (!wanted.empty()) keep_only(wanted);
    add_missing_hosts();
    find_shares();
    return std::move(result_);
  }

 private:
  Index set_of(std::vector<Index> features) {
    std::sort(features.begin(), features.end());
    const auto [entry, is_new] = sets_.try_emplace(features, static_cast<Index>(population_.feature_sets.size()));
    if (is_new) population_.feature_sets.push_back(std::move(features));
    return entry->second;
  }

  Index set_of(const std::map<std::string, std::string>& labels) {
    std::vector<Index> features;
    for (const auto& [key, value] : labels) {
      const auto [entry, is_new] =
          labels_.try_emplace({Feature::Kind::label, key, value}, static_cast<Index>(population_.features.size()));
      if (is_new) population_.features.push_back(entry->first);
      features.push_back(entry->second);
    }
    return set_of(std::move(features));
  }

  /// The time that the hours are counted in: that in which crashes were collected, within the selection.
  Period window(const Fleet& fleet, const Selection& selection) {
    std::optional<Period> dated;
    bool all_dated = true;
    for (const FleetEntry& entry : fleet) {
      all_dated = all_dated && entry.from && entry.until;
      for (const auto& time : {entry.from, entry.until}) {
        if (time)
          dated = dated ? Period{std::min(dated->from, *time), std::max(dated->until, *time)} : Period{*time, *time};
      }
    }
    const auto narrowed = [&](Period period) {
      return overlap(period, {selection.since.value_or(period.from), selection.until.value_or(period.until)});
    };
    Period seen = period_of(population_).value_or(dated.value_or(Period{}));
    // Several clusters show between them when crashes were collected. One alone may just have begun late.
    if (all_dated && dated &&
        std::ranges::count_if(population_.clusters, [](const Cluster& c) { return c.episodes >= 3; }) < 2) {
      seen = {std::min(seen.from, dated->from), std::max(seen.until, dated->until)};
      result_.period = narrowed(seen);
    }
    return narrowed({seen.from - episode_gap, seen.until + episode_gap});
  }

  void add_stints(Fleet fleet, const Selection& selection) {
    const auto key = [](const FleetEntry& e) { return std::tie(e.host, e.from, e.until, e.labels, e.hours); };
    std::sort(fleet.begin(), fleet.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
    fleet.erase(std::unique(fleet.begin(), fleet.end(), [&](const auto& a, const auto& b) { return key(a) == key(b); }),
                fleet.end());
    // Host names are matched in any letter case, where they do not match as they are.
    std::unordered_map<std::string, Index> numbers;
    for (Index host = 0; host < population_.hosts.size(); ++host) numbers.emplace(population_.hosts[host], host);
    for (Index host = 0; host < population_.hosts.size(); ++host)
      numbers.emplace(to_lower(population_.hosts[host]), host);
    auto unseen = static_cast<Index>(population_.hosts.size());

    const Period whole = result_.window = window(fleet, selection);
    std::vector<double> given_rates;
    std::vector<std::size_t> without_hours;
    for (const FleetEntry& entry : fleet) {
      auto number = numbers.find(entry.host);
      if (number == numbers.end()) number = numbers.try_emplace(to_lower(entry.host), unseen++).first;
      Stint stint{number->second, set_of(entry.labels), entry.from, entry.until};
      const Period span = stint.span(whole);
      const double inside = overlap(span, whole).length();
      stint.hours = inside / hour;
      if (!entry.hours) {
        without_hours.push_back(result_.stints.size());
      } else if (span.length() > 0) {
        stint.hours = *entry.hours * inside / span.length();
        given_rates.push_back(*entry.hours * hour / span.length());
      }
      result_.stints.push_back(stint);
    }
    // Given hours may be in any unit (core hours, say), so a blank among them takes their median.
    const double rate = given_rates.empty() ? 1 : median(given_rates);
    for (const std::size_t i : without_hours) result_.stints[i].hours *= rate;
    sort_stints();
  }

  static double median(std::vector<double>& values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
  }

  void sort_stints() {
    std::stable_sort(result_.stints.begin(), result_.stints.end(),
                     [](const Stint& a, const Stint& b) { return a.host < b.host; });
  }

  /// The labels on which the stints nearest in time agree.
  Index labels_at(std::span<const Stint> stints, Time time, bool& is_covered) {
    Time nearest = std::numeric_limits<Time>::max();
    Index set = 0;
    for (const Stint& stint : stints) {
      const Time distance = stint.distance_to(time);
      if (distance < nearest) {
        set = stint.label_set;
      } else if (distance == nearest && set != stint.label_set) {
        std::vector<Index> common;
        std::ranges::set_intersection(population_.feature_sets[set], population_.feature_sets[stint.label_set],
                                      std::back_inserter(common));
        set = set_of(std::move(common));
      }
      nearest = std::min(nearest, distance);
    }
    is_covered = nearest <= leeway;
    return set;
  }

  /// A case's own label stands: it was taken when the crash happened.
  Index merge(Index own, Index of_host) {
    std::vector<Index> features = population_.feature_sets[own];
    const std::size_t own_count = features.size();
    for (const Index label : population_.feature_sets[of_host]) {
      const auto same_key = std::find_if(features.begin(), features.end(), [&](Index other) {
        return other == label || population_.features[other].name == population_.features[label].name;
      });
      if (same_key == features.end()) features.push_back(label);
    }
    return features.size() == own_count ? own : set_of(std::move(features));
  }

  void label_cells() {
    std::vector<std::span<const Stint>> by_host(population_.hosts.size());
    for (const Stint& stint : result_.stints) {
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
      if (is_new) entry->second.set = merge(cell.label_set, of_host);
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

  void add_missing_hosts() {
    std::map<Index, double> hours;
    for (const Stint& stint : result_.stints) {
      if (stint.hours > 0) hours[stint.host] += stint.hours;
    }
    std::vector<double> each;
    each.reserve(hours.size());
    for (const auto& [host, sum] : hours) each.push_back(sum);
    const double usual = each.empty() ? 1 : median(each);
    result_.host_hours.resize(population_.hosts.size());
    std::vector<std::string> missing;
    for (const Cell& cell : population_.cells) {
      if (result_.host_hours[cell.host] > 0) continue;
      const auto [entry, is_new] = hours.try_emplace(cell.host, usual);
      result_.host_hours[cell.host] = entry->second;
      if (!is_new || population_.hosts[cell.host].empty()) continue;
      missing.push_back(population_.hosts[cell.host]);
      result_.stints.push_back({.host = cell.host, .label_set = cell.label_set, .hours = usual});
    }
    sort_stints();
    result_.hosts = each.size() + missing.size();
    for (const Stint& stint : result_.stints) result_.hours += stint.hours;
    if (missing.empty()) return;
    std::sort(missing.begin(), missing.end());
    warnings_.push_back(fmt::format("the fleet has no hours for {} that crashed ({}); each is given the median",
                                    counted(missing.size(), "host"), list_in_words(missing, 5)));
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
    for (const Stint& stint : result_.stints) {
      for (const Index label : population_.feature_sets[stint.label_set]) {
        if (agreeing_[label] > 0) keys.insert(population_.features[label].name);
      }
    }
    std::set<std::string> disputed;
    for (const auto& [feature, label] : labels_) {
      if (!keys.contains(feature.name)) continue;
      if (disagreeing_[label] * 9 <= agreeing_[label]) {
        result_.shares[label] = 0;
      } else if (disagreeing_[label] >= 3) {
        disputed.insert(feature.name + "=" + feature.value);
      }
    }
    result_.shares = result_.shares_among(population_, [](const auto&) { return true; });
    if (disputed.empty()) return;
    warnings_.push_back(
        fmt::format("cases have {} where the fleet says otherwise of their hosts; these labels are "
                    "compared with other crashes instead",
                    list_in_words({disputed.begin(), disputed.end()}, 3)));
  }

  Population& population_;
  Warnings& warnings_;
  Denominators result_;
  std::map<Feature, Index> labels_;
  std::map<std::vector<Index>, Index> sets_;
  /// By label: the episodes that have it, on hosts of which the fleet says so, and on hosts of which it does not.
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
