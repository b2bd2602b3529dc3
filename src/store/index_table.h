#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/population.h"

namespace inquest {

/// Finds the items of a list by their hashes. It holds only indexes, in one array, so with millions of items it is
/// several times as fast and as small as std::unordered_map.
class IndexTable {
 public:
  /// The index of the item that has this hash and passes `is_same`. If there is none, it is the next unused index, and
  /// the second result is true: the caller must then add the item to its list.
  template <typename Test>
  std::pair<Index, bool> find_or_add(std::uint64_t hash, const Test& is_same) {
    if (2 * (std::size_t{size_} + 1) > slots_.size()) grow();
    const auto short_hash = static_cast<std::uint32_t>(hash);
    for (std::size_t at = short_hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.index == unused) {
        slot = {short_hash, size_};
        return {size_++, true};
      }
      if (slot.hash == short_hash && is_same(slot.index)) return {slot.index, false};
    }
  }

 private:
  static constexpr Index unused = UINT32_MAX;

  struct Slot {
    std::uint32_t hash = 0;
    Index index = unused;
  };

  void grow() {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 64 : 2 * slots_.size()))) {
      if (old.index == unused) continue;
      std::size_t at = old.hash;
      while (slots_[at & (slots_.size() - 1)].index != unused) ++at;
      slots_[at & (slots_.size() - 1)] = old;
    }
  }

  std::vector<Slot> slots_;
  Index size_ = 0;
};

}  // namespace inquest
