#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/finding.h"
#include "model/fleet.h"
#include "model/population.h"
#include "model/results.h"

namespace inquest {

struct StudyOptions {
  std::optional<Fleet> fleet;
  /// What the population was selected by. The labels that the fleet knows are applied here.
  Selection selection;
  /// By cluster id.
  std::map<std::string, Fix> fixes;
  bool timelines = false;
};

/// Finds what each cluster is correlated with. docs/study.md gives the method.
Study study(Population population, StudyOptions options, Warnings& warnings);

}  // namespace inquest
