#pragma once

#include <string>
#include <vector>
#include "model/folded.h"

namespace inquest {

/// Who waits for whom, as it is drawn. Threads that wait for the same thing at the same line share a box.
struct WaitDrawing {
  struct Box {
    std::string title;
    /// "debit (bank.cpp:4)", or a remark.
    std::string site;
    bool is_cause = false;
  };

  struct Arrow {
    /// Indexes into the boxes.
    std::size_t from = 0;
    std::size_t to = 0;
    std::string label;
    bool is_in_cycle = false;
  };

  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  /// The waits for which there was no room.
  std::size_t left_out = 0;
};

WaitDrawing wait_drawing(const FoldedStacks& stacks);

}  // namespace inquest
