#pragma once

#include <functional>
#include <span>

#include "locate/similar/data_flow.h"

namespace inquest {

/// A few dozen consecutive instructions of one routine.
struct IndexedPiece : Range {
  bool starts_routine = false;
  /// Each occurs once.
  std::span<const Feature> features;
};

/// Visits the pieces of an image's code in order. They come from the cache on disk, which is filled if it lacks them.
void for_each_piece(CodeImage& image, const std::function<void(const IndexedPiece&)>& visit);

}  // namespace inquest
