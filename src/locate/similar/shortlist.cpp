#include "locate/similar/shortlist.h"

#include <algorithm>
#include <cmath>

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
  lowest_kept_score_ = 0;
  for (std::size_t i = 0; i < paste_.features.size(); ++i) rarities_.push_back(paste_.rarity(i));
  if (entries_.size() <= count) return;
  for (Entry& entry : entries_) {
    // The longer a routine, the less it means that a feature is somewhere in it.
    entry.score = entry.has_pasted_name ? HUGE_VAL
                                        : weight_of(entry.together, 0) +
                                              weight_of(entry.anywhere & ~entry.together, std::log(entry.piece_count));
  }
  // The place breaks ties, so that the result does not depend on how the list was cut before.
  std::ranges::nth_element(entries_, entries_.begin() + static_cast<std::ptrdiff_t>(count), {},
                           [](const Entry& entry) { return std::tuple(-entry.score, entry.image, entry.code.start); });
  lowest_kept_score_ = entries_[count].score;
  entries_.resize(count);
}

void Shortlist::add_routine(Entry entry, std::span<const IndexedPiece> pieces) {
  for (const IndexedPiece& piece : pieces) entry.anywhere |= piece.features;
  if (entry.anywhere.none() || (!entry.has_pasted_name && weight_of(entry.anywhere, 0) < lowest_kept_score_)) return;
  std::size_t best = 0;
  double best_weight = -1;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0 && i + 1 == pieces.size()) break;
    const PasteFeatures::Set pair = pieces[i].features | pieces[std::min(i + 1, pieces.size() - 1)].features;
    const double weight = pieces.size() > 2 ? weight_of(pair, 0) : 0;
    if (weight <= best_weight) continue;
    best = i;
    best_weight = weight;
    entry.together = pair;
  }
  entry.piece_count = pieces.size();
  entry.code = {pieces[saturating_sub(best, pieces_each_side)].start,
                pieces[std::min(best + pieces_each_side, pieces.size() - 1)].end};
  entries_.push_back(entry);
  if (entries_.size() == 5 * kept_count) keep_best(kept_count);
}

void Shortlist::add(CodeImage& image, SearchedFiles::ImageId id) {
  // Which part of a routine is best depends on the rarities, so the whole image is counted first.
  const std::vector<std::vector<IndexedPiece>> parts = indexed_pieces(image, paste_);
  for (const std::vector<IndexedPiece>& pieces : parts) {
    for (const IndexedPiece& piece : pieces) paste_.count_piece(piece.features);
  }
  keep_best(SIZE_MAX);
  const auto named = name_.empty() ? std::nullopt : image.find_routine(name_);
  Address last_end = 0;
  for (const std::vector<IndexedPiece>& pieces : parts) {
    for (auto first = pieces.begin(); first != pieces.end();) {
      const std::span routine(first, std::ranges::find(first + 1, pieces.end(), true, &IndexedPiece::starts_routine));
      // A routine's first piece starts after any instructions that are left out as padding.
      const Range extent{std::exchange(last_end, routine.back().end), routine.back().end};
      add_routine({.image = id, .has_pasted_name = named && extent.contains(*named)}, routine);
      first += std::ssize(routine);
    }
  }
}

std::vector<Shortlist::Entry> Shortlist::take_best() {
  keep_best(final_count);
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::tuple(entry.image, -entry.score, entry.code.start); });
  return std::move(entries_);
}

}  // namespace inquest
