#include "diagnose/kept_memory.h"

#include <algorithm>

#include "diagnose/fault.h"

namespace inquest {
namespace {

/// The parts of `range` that the dump holds.
void add_readable(const ProcessImage& image, Range range, std::vector<Range>& ranges) {
  constexpr Address page_mask = 0xfff;
  Bytes page(page_mask + 1);
  for (Address start = range.start; start < range.end;) {
    const Address end = std::min(range.end, saturating_add(start | page_mask, 1));
    if (image.peek_dump(start, ByteSpan(page).first(end - start)) == ReadStatus::ok) ranges.push_back({start, end});
    start = end;
  }
}

}  // namespace

std::vector<MemoryBlock> memory_to_keep(const ProcessImage& image, const std::vector<Address>& stack_pointers) {
  std::vector<Range> ranges = image.ranges_read();
  for (const Address sp : stack_pointers) add_readable(image, stack_window(image, sp), ranges);

  const Range strings = arguments_and_environment(image);
  std::vector<MemoryBlock> blocks;
  for (Range range : merge_ranges(std::move(ranges))) {
    if (range.end > strings.start && range.start < strings.end) range.end = std::max(range.start, strings.start);
    MemoryBlock block{range, Bytes(range.size())};
    if (range.size() > 0 && image.peek_dump(range.start, block.bytes) == ReadStatus::ok)
      blocks.push_back(std::move(block));
  }
  return blocks;
}

}  // namespace inquest
