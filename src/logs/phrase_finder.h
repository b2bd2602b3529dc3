#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace inquest {

/// Finds any of a hundred phrases in a text at about the speed at which grep finds one.
class PhraseFinder {
 public:
  /// Each phrase has at least 7 characters, or else has "#" for any digit. They must outlive the finder.
  explicit PhraseFinder(std::vector<std::string_view> phrases);

  struct Found {
    std::size_t position = 0;
    /// An index into the phrases.
    std::size_t phrase = 0;

    auto operator<=>(const Found&) const = default;
  };

  /// Replaces the content of `found` by every occurrence, in order.
  void find_all(std::string_view text, std::vector<Found>& found) const;

 private:
  /// Four bytes of a phrase. A phrase has four of these in a row, so the search may step four bytes at a time.
  struct Piece {
    std::uint32_t bytes = 0;
    std::uint32_t offset = 0;
    std::uint32_t phrase = 0;
  };

  void add_matches_at(std::string_view text, std::size_t at, std::vector<Found>& found) const;

  std::vector<std::string_view> phrases_;
  /// Sorted by `bytes`.
  std::vector<Piece> pieces_;
  /// Indexed by a hash of four bytes: whether they may be a piece.
  std::array<bool, 1 << 15> may_be_piece_{};
  std::vector<std::size_t> with_digits_;
};

}  // namespace inquest
