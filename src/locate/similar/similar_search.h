#pragma once

#include <optional>
#include <string>
#include <vector>

#include "locate/similar/alignment.h"
#include "locate/similar/shortlist.h"

namespace inquest {

/// Ranks routines by what survives a rebuild. Each image is added in turn, and then the best are read again.
class SimilarSearch {
 public:
  struct Candidate {
    SearchedFiles::ImageId image;
    /// Without the suffix of a clone; empty if the routine has no name.
    std::string symbol;
    Alignment alignment;
    double log_odds = 0;
  };

  SimilarSearch(const Snippet& snippet, const Architecture& architecture);

  void add(CodeImage& image, SearchedFiles::ImageId id);
  const PasteFeatures& paste() const { return paste_; }
  /// Best first, and each routine once even if several files have it.
  std::vector<Candidate> rank(SearchedFiles& files);
  /// The few likeliest, described; none if nothing is close.
  std::vector<SimilarRoutine> likeliest(SearchedFiles& files);

 private:
  SimilarRoutine describe(const Candidate& candidate, CodeImage& image) const;

  PasteFeatures paste_;
  Shortlist shortlist_;
};

/// The architecture to read a snippet as, among those of the files; null if it can be none of them.
const Architecture* architecture_for(const Snippet& snippet, const std::set<const Architecture*>& offered);

}  // namespace inquest
