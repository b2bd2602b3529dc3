#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/frame.h"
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
  /// 0 if it is not known.
  std::uint64_t size = 0;
  /// Empty if free() writes nothing. The first is at the start of the block, where a C++ object has its vtable pointer.
  std::vector<FreedWord> words;
  /// Why the block is known to be free, as a clause for the evidence.
  std::string proof;
};

/// The heap of one process, as one thread sees it. Every answer is empty unless an implementation knows better.
/// Addresses are those that malloc returns.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// "glibc malloc", for a sentence.
  virtual std::string_view name() const { return "the allocator"; }

  /// Whether an abort message comes from one of this allocator's consistency checks.
  virtual bool is_own_message(std::string_view /*message*/) const { return false; }
  /// Whether the frame is in this allocator's library. It is false for one that is part of the C library.
  virtual bool is_own_frame(const Frame& /*frame*/) const { return false; }
  /// Texts with which this allocator's fatal messages start, if the C library does not keep them.
  virtual std::vector<std::string_view> message_starts() const { return {}; }

  /// The allocated block that holds `address` and starts at most `max_offset` bytes before it.
  virtual std::optional<Address> allocated_block(Address /*address*/, std::uint64_t /*max_offset*/) {
    return std::nullopt;
  }

  /// Returns nothing unless the metadata shows that the block at `address` is free.
  virtual std::optional<FreedBlock> freed_block(Address /*address*/) { return std::nullopt; }
  /// The same for a block that holds `address`.
  std::optional<FreedBlock> freed_block_holding(Address address);

  /// The blocks in the thread's cache.
  virtual std::vector<Address> recently_freed() { return {}; }

  /// No free-list link that this allocator stores is smaller, apart from 0.
  virtual std::uint64_t min_link_value() const { return 0; }

  /// Whether free() overwrites a block's first word with a value that cannot be null or a pointer of the program's.
  /// If it does not, a use after free can look like any other bad pointer.
  virtual bool marks_freed_blocks() { return true; }
  /// Whether any of its lists of free blocks was found in this dump.
  virtual bool can_be_read() { return true; }

  /// The bytes before a block that belong to it.
  virtual std::uint64_t header_size() const { return 0; }
};

}  // namespace inquest
