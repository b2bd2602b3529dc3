#include "logs/phrase_finder.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t step = sizeof(std::uint32_t);
constexpr std::size_t window = 2 * step - 1;

std::uint32_t bytes_at(std::string_view text, std::size_t at) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, text.data() + at, sizeof bytes);
  return bytes;
}

std::size_t slot_of(std::uint32_t bytes) {
  return (bytes * 0x9e3779b1U) >> 17;
}

/// Capitals, brackets and uncommon letters make a part of a phrase rare in other lines.
std::size_t rarest_window(std::string_view phrase) {
  const auto rarity = [&](std::size_t start) {
    return std::ranges::count_if(phrase.substr(start, window), [](char c) {
      return std::string_view(" etaoinsrcd").find(c) == std::string_view::npos;
    });
  };
  std::size_t best = 0;
  for (std::size_t start = 1; start + window <= phrase.size(); ++start) {
    if (rarity(start) > rarity(best)) best = start;
  }
  return best;
}

bool starts_with_pattern(std::string_view text, std::string_view pattern) {
  return text.size() >= pattern.size() && std::equal(pattern.begin(), pattern.end(), text.begin(),
                                                     [](char p, char c) { return p == '#' ? is_digit(c) : p == c; });
}

}  // namespace

PhraseFinder::PhraseFinder(std::vector<std::string_view> phrases) : phrases_(std::move(phrases)) {
  for (std::uint32_t index = 0; index < phrases_.size(); ++index) {
    const std::string_view phrase = phrases_[index];
    if (contains(phrase, "#")) {
      with_digits_.push_back(index);
      continue;
    }
    if (phrase.size() < window) throw std::logic_error("a phrase is too short: " + std::string(phrase));
    const std::size_t start = rarest_window(phrase);
    for (std::size_t offset = start; offset < start + step; ++offset) {
      pieces_.push_back({bytes_at(phrase, offset), static_cast<std::uint32_t>(offset), index});
      may_be_piece_[slot_of(pieces_.back().bytes)] = true;
    }
  }
  std::ranges::sort(pieces_, {}, &Piece::bytes);
}

void PhraseFinder::add_matches_at(std::string_view text, std::size_t at, std::vector<Found>& found) const {
  const std::uint32_t bytes = bytes_at(text, at);
  if (!may_be_piece_[slot_of(bytes)]) return;
  for (const Piece& piece : std::ranges::equal_range(pieces_, bytes, {}, &Piece::bytes)) {
    if (piece.offset <= at && text.substr(at - piece.offset).starts_with(phrases_[piece.phrase]))
      found.push_back({at - piece.offset, piece.phrase});
  }
}

void PhraseFinder::find_all(std::string_view text, std::vector<Found>& found) const {
  found.clear();
  const auto may_match = [&](std::size_t at) {
    return static_cast<unsigned>(may_be_piece_[slot_of(bytes_at(text, at))]);
  };
  std::size_t at = 0;
  for (; at + 4 * step <= text.size(); at += 4 * step) {
    if ((may_match(at) | may_match(at + step) | may_match(at + 2 * step) | may_match(at + 3 * step)) == 0) continue;
    for (std::size_t part = 0; part < 4; ++part) add_matches_at(text, at + part * step, found);
  }
  for (; at + step <= text.size(); at += step) add_matches_at(text, at, found);
  for (const std::size_t index : with_digits_) {
    const std::string_view phrase = phrases_[index];
    for (at = text.find(phrase.front()); at != std::string_view::npos; at = text.find(phrase.front(), at + 1)) {
      if (starts_with_pattern(text.substr(at), phrase)) found.push_back({at, index});
    }
  }
  if (found.size() > 1) std::ranges::sort(found);
}

}  // namespace inquest
