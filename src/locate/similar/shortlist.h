#pragma once

#include <vector>

#include "locate/searched_files.h"
#include "locate/similar/feature_index.h"

namespace inquest {

/// The routines that have the most of a paste's rare features close together. It is fed each file's index in turn.
class Shortlist {
 public:
  struct Entry {
    SearchedFiles::ImageId image;
    /// The routine; or of a long one, the part round its best piece.
    Range code;
    std::size_t piece_count = 0;
    /// The paste's features in the best two adjacent pieces, and in the whole routine.
    PasteFeatures::Set together;
    PasteFeatures::Set anywhere;
    bool has_pasted_name = false;
    double score = 0;
  };

  /// `name` is what the paste calls its code. A routine of that name is always listed.
  Shortlist(PasteFeatures& paste, std::string name) : paste_(paste), name_(std::move(name)) {}

  /// Also counts the image's features in the paste.
  void add(CodeImage& image, SearchedFiles::ImageId id);
  /// In the order of the images.
  std::vector<Entry> take_best();

 private:
  double weight_of(const PasteFeatures::Set& features, double discount) const;
  void add_routine(Entry entry, std::span<const IndexedPiece> pieces);
  void keep_best(std::size_t count);

  PasteFeatures& paste_;
  std::string name_;
  /// The rarities when the list was last cut. They settle as more files are counted.
  std::vector<double> rarities_;
  /// Under those rarities. A routine that cannot reach it is not weighed further.
  double lowest_kept_score_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace inquest
