#pragma once

#include <map>
#include <string>

#include "model/case.h"
#include "model/finding.h"
#include "model/records.h"
#include "model/results.h"
#include "model/selection.h"

namespace inquest {

/// A study with its timelines, and what people have noted on its clusters: what the page and the report show.
struct AnnotatedStudy {
  Time as_of = 0;
  Study study;
  /// By cluster id.
  std::map<std::string, ClusterHistory> histories;
  Warnings warnings;
};

struct Report {
  std::string title;
  Selection selection;
  /// The user's own condition, if the report is on that.
  std::string where;
  AnnotatedStudy annotated;
  /// By cluster id. A cluster that has none here has no host map either.
  std::map<std::string, Case> typical_cases;
};

}  // namespace inquest
