#include "locate/similar/evidence.h"

#include <cmath>
#include <numeric>

namespace inquest {

const Evidence& fitted_weights() {
  static constexpr Evidence weights = {
      // BEGIN
      0.2,  0,    0,   0,  0.5,  0.2, 0.4,  0.5,  0.3, 0.2, 0.25, 0.1, 0.5, 0, 0,   0, -0.5, -1,
      -1.5, -0.7, -2,  -1, -0.2, 0,   0.05, -0.1, 0,   0,   0,    0,   0,   0, 0,   0, 0.15, 0.1,
      0.1,  0.05, 0.2, 0,  0,    0,   0,    0,    0,   0,   0,    0,   0,   0, 0.5, 0
      // END
  };
  return weights;
}

double weigh(const Evidence& evidence) {
  return std::inner_product(evidence.begin(), evidence.end(), fitted_weights().begin(), 0.0);
}

Evidence evidence_for_none(const PasteFeatures& paste) {
  Evidence evidence{};
  for (const PasteFeatures::Instruction& instruction : paste.instructions) {
    for_each_member(instruction.features, [&](std::size_t feature) {
      const auto kind = static_cast<std::size_t>(kind_of(paste.features[feature]));
      evidence.at(terms::pasted_count + kind) += 1;
      evidence.at(terms::pasted_rarity + kind) += paste.rarity(feature);
      evidence.at(terms::absent_count + kind) += paste.is_absent(feature) ? 1 : 0;
    });
  }
  evidence[terms::searched_size] = std::log(static_cast<double>(paste.piece_count()) + 200);
  evidence[terms::always] = 1;
  return evidence;
}

}  // namespace inquest
