#include "locate/search/byte_matching.h"

namespace inquest {

Range longest_run(const std::vector<bool>& flags, Range part) {
  Range best;
  for (Range run{part.start, part.start}; run.end < part.end;) {
    if (!flags[run.end++]) run.start = run.end;
    if (run.size() > best.size()) best = run;
  }
  return best;
}

}  // namespace inquest
