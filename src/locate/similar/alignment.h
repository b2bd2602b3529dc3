#pragma once

#include <optional>
#include <vector>

#include "locate/similar/evidence.h"

namespace inquest {

struct Alignment {
  struct Counterpart {
    Address address = 0;
    /// What this pair adds to the score.
    double weight = 0;
  };

  /// One for each of the paste's instructions.
  std::vector<std::optional<Counterpart>> counterparts;
  Evidence evidence{};
};

/// Pairs the paste's instructions with those of a routine so that the evidence weighs most.
Alignment align(const PasteFeatures& paste, const Trace& routine);

}  // namespace inquest
