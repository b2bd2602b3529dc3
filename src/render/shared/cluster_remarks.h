#pragma once

#include <string>
#include <vector>
#include "model/finding.h"

namespace inquest {

/// One thing that the study says of a cluster.
struct Remark {
  /// A point is a result, and a detail belongs to the point before it.
  enum class Level : std::uint8_t { fact, point, detail };

  std::string text;
  Level level = Level::fact;
  bool is_important = false;
  /// Such as "Message: "; it comes before the text.
  std::string label;
};

/// In the order in which they are read.
std::vector<Remark> remarks_on(const ClusterStudy& entry);

}  // namespace inquest
