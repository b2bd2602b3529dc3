#pragma once

#include <memory>
#include <string>
#include "model/finding.h"
#include "model/records.h"
#include "model/results.h"

namespace inquest {

/// A study with its timelines and the users' notes on its clusters. The server's page and the report show this.
struct AnnotatedStudy {
  Time as_of = 0;
  std::shared_ptr<const Study> study;
  /// They may be newer than the study.
  ClusterHistories histories;
  Warnings warnings;
  /// The store has changed since it was read.
  bool is_outdated = false;
};

}  // namespace inquest
