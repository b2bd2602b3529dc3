#include "locate/similar/evidence.h"

#include <cmath>
#include <numeric>

namespace inquest {

const Evidence& fitted_weights() {
  // clang-format off
  static constexpr Evidence weights = {
      0.103, 0.436, 0.136, 0.335, -0.109, 0.221, 0.405, 0.454,   // shared_count
      0.224, 0.088, 0.037, -0.105, 0.544, 0, 0, 0,               // shared_rarity
      -0.086, -0.160, -0.757, -0.531, -1.209, -0.715, -0.069,    // short_slip to leap_reach
      0.441, 0.030, -0.126,                                      // routine_length to surplus
      0.079, 0.234, 0.068, 0.204, 0.969, 0.060, 0.060, -0.055,   // pasted_count
      0.013, -0.042, 0.013, -0.023, -0.077, 0, 0, 0,             // pasted_rarity
      -0.206, 0.815, 0.088, 0.025, 0.997, 0, 0, 0,               // absent_count
      1.062, -0.107};                                            // searched_size, always
  // clang-format on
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
