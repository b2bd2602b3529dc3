#pragma once

#include <string>
#include <vector>
#include "model/folded.h"

namespace inquest {

/// One answer to a hang: a deadlock, the culprits, a stall, the victims, the odd one out, or the locks.
struct HangSection {
  struct Sentence {
    std::string text;
    bool is_alarm = false;
  };

  std::string heading;
  bool is_alarm = false;
  std::vector<Sentence> sentences;
};

std::vector<HangSection> hang_sections(const FoldedStacks& stacks);

}  // namespace inquest
