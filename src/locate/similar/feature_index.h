#pragma once

#include <vector>
#include "locate/similar/paste_features.h"

namespace inquest {

/// A few dozen consecutive instructions of one routine.
struct IndexedPiece : Range {
  bool starts_routine = false;
  /// Those of the paste's that it has.
  PasteFeatures::Set features;
};

/// The pieces of an image's code in order, in parts that each hold whole routines. They come from the cache on disk,
/// which is filled if it lacks them.
std::vector<std::vector<IndexedPiece>> indexed_pieces(CodeImage& image, const PasteFeatures& paste);

}  // namespace inquest
