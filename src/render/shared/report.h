#pragma once

#include <map>
#include <string>
#include "model/case.h"
#include "model/selection.h"
#include "render/shared/study_page.h"

namespace inquest {

struct Report {
  std::string title;
  Selection selection;
  /// The --where condition, if any.
  std::string where;
  StudyPage page;
  /// By cluster id. A cluster without a typical case also has no host map.
  std::map<std::string, Case> typical_cases;
  bool with_variables = false;
};

/// "This is a selection: ...". Empty if the report is on the whole store.
std::string selection_sentence(const Report& report);

/// "367 cases in 7 clusters, from ... to ... UTC."
std::string summary_sentence(const Study& study);

}  // namespace inquest
