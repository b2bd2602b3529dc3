#pragma once

#include "model/case.h"

namespace inquest {

/// Whether a collector sent this case in place of one that it could not analyse, or had no space for. It is told by its
/// summary, which released collectors also write.
inline bool is_placeholder(const Derived& derived) {
  return derived.is_imported() && derived.summary.starts_with("The collector ");
}

}  // namespace inquest
