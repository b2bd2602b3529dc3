#include "locate/similar/shortlist.h"

#include <algorithm>
#include <cmath>

#include "locate/similar/feature_index.h"

namespace inquest {
namespace {

constexpr std::size_t final_count = 120, kept_count = 4'000;
constexpr std::size_t pieces_each_side = 40;

}  // namespace

double Shortlist::weight_of(const PasteFeatures::Set& features, double discount) const {
  double weight = 0;
  for_each_member(features, [&](std::size_t feature) { weight += std::max(0.0, rarities_[feature] - discount); });
  return weight;
}

void Shortlist::keep_best(std::size_t count) {
  rarities_.clear();
  for (std::size_t i = 0; i < paste_.features.size(); ++i) rarities_.push_back(paste_.rarity(i));
  if (entries_.size() <= count) return;
  for (Entry& entry : entries_) {
    // The longer a routine, the less it means that a feature is somewhere in it.
    entry.score = entry.has_pasted_name ? HUGE_VAL
                                        : weight_of(entry.together, 0) +
                                              weight_of(entry.anywhere & ~entry.together, std::log(entry.piece_count));
  }
  std::ranges::stable_sort(entries_, std::greater(), &Entry::score);
  entries_.resize(count);
}

void Shortlist::add_routine(Entry entry, std::span<const Piece> pieces) {
  std::size_t best = 0;
  double best_weight = -1;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    entry.anywhere |= pieces[i].features;
    if (i > 0 && i + 1 == pieces.size()) break;
    const PasteFeatures::Set pair = pieces[i].features | pieces[std::min(i + 1, pieces.size() - 1)].features;
    const double weight = pieces.size() > 2 ? weight_of(pair, 0) : 0;
    if (weight <= best_weight) continue;
    best = i;
    best_weight = weight;
    entry.together = pair;
  }
  if (entry.anywhere.none()) return;
  entry.piece_count = pieces.size();
  entry.code = {pieces[saturating_sub(best, pieces_each_side)].start,
                pieces[std::min(best + pieces_each_side, pieces.size() - 1)].end};
  entries_.push_back(entry);
  if (entries_.size() == 5 * kept_count) keep_best(kept_count);
}

void Shortlist::add(CodeImage& image, SearchedFiles::ImageId id) {
  // Which part of a routine is best depends on the rarities, so the whole image is counted first.
  std::vector<Piece> pieces;
  std::vector<std::size_t> routine_starts;
  for_each_piece(image, [&](const IndexedPiece& piece) {
    if (piece.starts_routine || pieces.empty()) routine_starts.push_back(pieces.size());
    paste_.count_piece(pieces.emplace_back(Piece{piece, paste_.find(piece.features)}).features);
  });
  routine_starts.push_back(pieces.size());
  keep_best(SIZE_MAX);
  const auto named = name_.empty() ? std::nullopt : image.find_routine(name_);
  for (std::size_t i = 0; i + 1 < routine_starts.size(); ++i) {
    const auto routine = std::span(pieces).subspan(routine_starts[i], routine_starts[i + 1] - routine_starts[i]);
    // A routine's first piece starts after any instructions that are left out as padding.
    const Range extent{i > 0 ? pieces[routine_starts[i] - 1].end : 0, routine.back().end};
    add_routine({.image = id, .has_pasted_name = named && extent.contains(*named)}, routine);
  }
}

std::vector<Shortlist::Entry> Shortlist::take_best() {
  keep_best(final_count);
  std::ranges::stable_sort(entries_, {}, &Entry::image);
  return std::move(entries_);
}

}  // namespace inquest
