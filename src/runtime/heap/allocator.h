#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/registers.h"

namespace inquest {

/// A word that free() wrote into a block. A program that still uses the block loads this word in place of its own.
struct FreedWord {
  /// "first" or "second", for a sentence.
  std::string_view position;
  std::uint64_t value = 0;
  /// The word has the same value in every block that `recently_freed` lists, so it does not identify the block.
  bool is_same_in_all = false;
};

struct FreedBlock {
  /// The address that malloc returned.
  Address address = 0;
  /// Never empty. The first is at the start of the block, where a C++ object has its vtable pointer.
  std::vector<FreedWord> words;
  /// Why the block is known to be free, as a clause for the evidence.
  std::string proof;
};

/// The heap of one process. Every answer is empty unless an implementation knows better. Addresses are those that
/// malloc returns.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// "glibc malloc", for a sentence.
  virtual std::string_view name() const { return "the allocator"; }
  /// Whether an abort message comes from one of this allocator's consistency checks.
  virtual bool is_own_message(std::string_view /*message*/) const { return false; }

  /// The allocated block that holds `address` and starts at most `max_offset` bytes before it.
  virtual std::optional<Address> allocated_block(Address /*address*/, std::uint64_t /*max_offset*/) {
    return std::nullopt;
  }
  /// Returns nothing unless the metadata shows that the block at `address` is free.
  virtual std::optional<FreedBlock> freed_block(Address /*address*/) { return std::nullopt; }
  /// The blocks in the cache of the thread with these registers.
  virtual std::vector<Address> recently_freed(const Registers& /*registers*/) { return {}; }
  /// No free-list link that this allocator stores is smaller, apart from 0.
  virtual std::uint64_t min_link_value() const { return 0; }
};

}  // namespace inquest
