#include "locate/similar/evidence.h"

#include <cmath>
#include <numeric>

namespace inquest {

const Evidence& fitted_weights() {
  static constexpr Evidence weights = {
      0.074, 0.169, 0.257, 0.271,  -0.130, 0.307,  0.356,  0.507,  0.208,  0.134,  0.016,  -0.077, 0.528,
      0.000, 0.000, 0.000, -0.078, -0.185, -0.695, -0.191, -0.914, -0.280, -0.093, 0.551,  0.048,  -0.191,
      0.005, 0.026, 0.299, 0.281,  0.674,  0.052,  0.052,  0.142,  0.033,  -0.010, -0.025, -0.027, -0.015,
      0.000, 0.000, 0.000, -0.221, 0.722,  0.145,  -0.015, 0.827,  0.000,  0.000,  0.000,  1.092,  0.040};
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
