#pragma once

#include <array>
#include <bitset>
#include <string>
#include <vector>

#include "locate/similar/data_flow.h"

namespace inquest {

/// What a search compares of a paste, and how rare each feature is in the files.
class PasteFeatures {
 public:
  static constexpr std::size_t max_instructions = 32, max_features = 256;
  /// One bit for each of `features`.
  using Set = std::bitset<max_features>;

  struct Instruction {
    std::string text;
    bool is_faulting = false;
    bool ends_block = false;
    Set features;
  };

  /// A long paste is cut to the instructions round its fault.
  PasteFeatures(const Snippet& snippet, const Architecture& architecture);

  const Architecture& architecture;
  std::vector<Instruction> instructions;
  std::vector<Feature> features;

  /// The paste's features among these.
  Set find(std::span<const Feature> others) const;
  /// Counts one indexed piece of code, which has these features.
  void count_piece(const Set& found);

  /// Minus the logarithm of the share of pieces that have the feature; 0 if its kind is not indexed.
  double rarity(std::size_t feature) const;
  bool is_absent(std::size_t feature) const { return is_indexed(features[feature]) && counts_[feature] == 0; }
  std::size_t piece_count() const { return piece_count_; }

 private:
  /// For each value of a feature's top bits, one more than the index of the first of `features` that has it; else 0.
  static constexpr unsigned filter_shift = 19;
  std::array<std::uint16_t, std::size_t{1} << (32 - filter_shift)> filter_{};
  std::vector<std::size_t> counts_;
  std::size_t piece_count_ = 0;
};

template <typename Visit>
void for_each_member(const PasteFeatures::Set& set, const Visit& visit) {
  for (std::size_t i = set._Find_first(); i < set.size(); i = set._Find_next(i)) visit(i);
}

}  // namespace inquest
