#pragma once

#include <optional>
#include <string>
#include <vector>

#include "locate/images/code_image.h"

namespace inquest {

struct Hit {
  CodeImage* image = nullptr;
  /// Where the snippet's first byte falls, which is outside the code if the match is clipped there.
  Address start = 0;
  /// The code that was compared.
  Range compared;
  /// Where the snippet's `marked_instruction` falls.
  std::optional<Address> marked;

  std::optional<Address> fault(const Snippet& snippet) const {
    return snippet.marked ? std::optional(start + *snippet.marked) : marked;
  }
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

/// The closest partial match so far.
struct NearestMiss {
  std::optional<Hit> hit;
  /// The share of the snippet, apart from its addresses, that is equal. A first hit must reach this initial value.
  double share = 0.5;
};

/// A search for disassembly that has no bytes.
struct DisassemblySearch {
  /// Only the matches are wanted, so the search need not decode all the code.
  bool is_quick = false;

  Hits hits;
  /// The matches of a paste that starts inside an instruction, and so with lines that are not real instructions.
  Hits hits_from_inside;
  std::vector<std::string> unknown_mnemonics;
  /// One step for each pasted instruction.
  std::vector<NarrowingStep> narrowing;
  /// The first place that matches the most leading instructions, if that is at least half of them.
  std::optional<Hit> nearest_miss;
  std::size_t nearest_miss_length = 0;
};

}  // namespace inquest
