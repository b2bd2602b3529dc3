#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "study/exposure/denominators.h"

namespace inquest {

/// The values of one build label, or the versions of one module, oldest first.
struct BuildSeries {
  std::vector<Index> builds;
  /// Whether many builds follow one another, as in continuous delivery, rather than run side by side.
  bool is_rolling = false;
};

/// The order of builds: by version number, or else by first appearance. Builds with neither are in no series.
class BuildOrder {
 public:
  BuildOrder(const Population& population, const Denominators* fleet);

  const std::vector<BuildSeries>& all_series() const { return series_; }
  /// Null if the feature is in none.
  const BuildSeries* series_of(Index feature) const {
    return places_[feature].series == none ? nullptr : &series_[places_[feature].series];
  }
  /// The feature's index in its series.
  Index rank_of(Index feature) const { return places_[feature].rank; }
  /// When a feature was first and last seen, in a crash or in a dated row of the fleet.
  const std::optional<Period>& life_of(Index feature) const { return lives_[feature]; }

 private:
  static constexpr Index none = std::numeric_limits<Index>::max();

  struct Place {
    Index series = none;
    Index rank = 0;
  };

  std::vector<BuildSeries> series_;
  std::vector<Place> places_;
  std::vector<std::optional<Period>> lives_;
};

/// Whether the feature is a build label or a module's version.
bool is_build(const Feature& feature);
/// Whether two builds are values of the same label, or versions of the same module.
bool are_of_one_series(const Feature& a, const Feature& b);
/// "1.2" for the label `build=1.2` and for the module version `server@1.2`.
std::string_view version_of(const Feature& build);
/// True for "1.2.0", "v12" and "2026-03-01"; false for a hash or a word.
bool is_version_number(std::string_view version);
/// Numbers compare by value, and "1.2-rc1" comes before "1.2".
bool is_older_version(std::string_view a, std::string_view b);

}  // namespace inquest
