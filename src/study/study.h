#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "model/comparison.h"
#include "model/fault_site.h"
#include "model/fleet.h"
#include "model/results.h"
#include "model/selection.h"

namespace inquest {

/// What is known of a population besides its cases.
struct Setting {
  std::optional<Fleet> fleet;
  /// What the population was selected by. The labels that the fleet knows are applied here.
  Selection selection;
  /// The label that names the physical machine, if `host` does not.
  std::string machine;
};

struct StudyOptions {
  Setting setting;
  /// By cluster id.
  std::map<std::string, Fix> fixes;
  bool timelines = false;
  FaultLookup look_up_faults;
};

/// Finds what raises the rate of each cluster. docs/study.md gives the method.
Study study(Population population, StudyOptions options, Warnings& warnings);

/// Only the fix checks of `study`, by cluster id.
std::map<std::string, FixCheck> check_fixes(Population population, StudyOptions options);

struct Releases {
  Feature old_release;
  Feature new_release;
};

class UnknownRelease : public Error {
 public:
  using Error::Error;
};

/// Throws UnknownRelease if either release is in neither the cases nor the fleet. `not_new` holds the ids of more
/// clusters that were seen before the new release.
ReleaseComparison compare(Population population, Setting setting, const Releases& releases,
                          const std::set<std::string>& not_new, Warnings& warnings);
/// The ids of the clusters that were seen before the new release.
std::set<std::string> seen_before(Population population, Setting setting, const Releases& releases);

}  // namespace inquest
