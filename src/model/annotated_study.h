#pragma once

#include <map>
#include <string>

#include "model/case.h"
#include "model/finding.h"
#include "model/records.h"
#include "model/results.h"
#include "model/selection.h"

namespace inquest {

/// A study with its timelines and the users' notes on its clusters. The server's page and the report show this.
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
  /// The --where condition, if any.
  std::string where;
  AnnotatedStudy annotated;
  /// By cluster id. A cluster without a typical case also has no host map.
  std::map<std::string, Case> typical_cases;
};

}  // namespace inquest
