#pragma once

#include <vector>

#include "locate/images/code_image.h"

namespace inquest {

struct Hit {
  CodeImage* image = nullptr;
  /// Where the snippet's first byte falls, which is outside the code if the match is clipped there.
  Address start = 0;
  /// The code that was compared.
  Range compared;
};

/// The places that match in one tier.
struct Hits {
  static constexpr std::size_t max_kept = 1000;

  void add(const Hit& hit) {
    if (++count <= max_kept) kept.push_back(hit);
  }

  std::vector<Hit> kept;
  std::size_t count = 0;
};

}  // namespace inquest
