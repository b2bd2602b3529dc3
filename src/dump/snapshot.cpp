#include "dump/snapshot.h"

#include <algorithm>
#include <array>

namespace inquest {
namespace {

class BlockMemory final : public Memory {
 public:
  BlockMemory(std::vector<MemoryBlock> blocks, const std::vector<Mapping>& mappings)
      : blocks_(std::move(blocks)), mapped_(mappings.begin(), mappings.end()) {}

  ReadStatus read(Address address, ByteSpan out) override {
    const MemoryBlock* block = find_range(blocks_, address);
    if (block == nullptr || out.size() > block->end - address) {
      return find_range(mapped_, address) != nullptr ? ReadStatus::not_kept : ReadStatus::not_mapped;
    }
    std::copy_n(block->bytes.data() + (address - block->start), out.size(), out.data());
    return ReadStatus::ok;
  }

  std::vector<Range> held_parts(Range range) const override {
    std::vector<Range> parts;
    for (auto block = std::ranges::upper_bound(blocks_, range.start, {}, &MemoryBlock::end);
         block != blocks_.end() && block->start < range.end; ++block)
      parts.push_back({std::max(range.start, block->start), std::min(range.end, block->end)});
    return parts;
  }

  std::vector<Range> contents() const override { return {blocks_.begin(), blocks_.end()}; }

 private:
  std::vector<MemoryBlock> blocks_;
  std::vector<Range> mapped_;
};

}  // namespace

std::unique_ptr<Memory> memory_from_blocks(std::vector<MemoryBlock> blocks, const std::vector<Mapping>& mappings) {
  return std::make_unique<BlockMemory>(std::move(blocks), mappings);
}

Snapshot snapshot_of_case(const std::string& id, Observed observed) {
  if (observed.process.architecture == nullptr || observed.process.threads.empty())
    fail("the case holds no machine state");
  auto memory = memory_from_blocks(std::move(observed.memory), observed.process.mappings);
  return {id, std::move(observed.process), std::move(memory)};
}

}  // namespace inquest
