#include "runtime/heap/allocator.h"

namespace inquest {

std::optional<FreedBlock> Allocator::freed_block_holding(Address address) {
  constexpr std::uint64_t alignment = 8, max_offset = 1024;
  for (Address start = (address + header_size()) & ~(alignment - 1); start + max_offset > address && start > 0;
       start -= alignment) {
    auto block = freed_block(start);
    if (block) return address < start + std::max(block->size, alignment) ? block : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace inquest
