#include "diagnose/measure/kept_memory.h"

#include <algorithm>

#include "diagnose/stack_window.h"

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

bool lacks_a_binary(const Crash& crash) {
  ProcessImage& image = crash.image;
  const auto is_missing = [&](const Module* module) {
    return module != nullptr && image.binary_of(*module).binary == nullptr;
  };
  return is_missing(image.module_at(image.process().auxiliary_value(auxv::entry).value_or(0))) ||
         std::ranges::any_of(crash.all_stacks[crash.fault.thread].frames, [&](const RawFrame& frame) {
           return is_missing(image.module_at(Unwinder(image).place(frame)));
         });
}

}  // namespace

std::vector<MemoryBlock> memory_to_keep(const Crash& crash) {
  const ProcessImage& image = crash.image;
  const Architecture& architecture = image.architecture();
  std::vector<Range> ranges;
  if (lacks_a_binary(crash)) {
    // A later analysis with the binary will unwind further than a scan did, and will read the faulting instruction's
    // operands. Which operands is not known yet, so memory is kept at every register.
    constexpr std::uint64_t deep_stack = 2 << 20, operand_reach = 64;
    add_readable(image, stack_window(image, crash.sp, deep_stack), ranges);
    for (Register reg = 0; reg < architecture.general_count; ++reg) {
      const Address pointer = architecture.untagged(crash.fault.registers.or_zero(reg));
      add_readable(image, {pointer, saturating_add(pointer, operand_reach)}, ranges);
    }
  }
  ranges.insert(ranges.end(), image.ranges_read().begin(), image.ranges_read().end());
  for (const Address sp : {crash.sp, image.process().threads[crash.fault.thread].registers.or_zero(architecture.sp)})
    add_readable(image, stack_window(image, sp), ranges);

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
