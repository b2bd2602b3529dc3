#include "dump/core/core_memory.h"

#include <algorithm>
#include <array>

#include "arch/architecture.h"

namespace inquest {
namespace {

constexpr std::size_t page_size = 4096;

class CoreMemory final : public Memory {
 public:
  CoreMemory(std::unique_ptr<ByteSource> source, std::vector<CoreSegment> segments, const Process& process)
      : source_(std::move(source)),
        segments_(std::move(segments)),
        mapped_(process.mappings.begin(), process.mappings.end()) {
    if (source_->is_sequential()) announce_likely_reads(process);
  }

  ReadStatus read(Address address, ByteSpan out) override {
    while (!out.empty()) {
      const CoreSegment* segment = segment_at(address);
      if (segment == nullptr)
        return find_range(mapped_, address) != nullptr ? ReadStatus::not_dumped : ReadStatus::not_mapped;
      const std::uint64_t within = address - segment->start;
      if (within >= segment->dumped) return ReadStatus::not_dumped;
      const std::size_t in_page = within % page_size;
      const std::size_t count = std::min({out.size(), page_size - in_page, segment->dumped - within});
      const Page& page = load(saturating_add(segment->offset, within - in_page));
      if (in_page + count > page.size) return ReadStatus::truncated;
      std::copy_n(page.bytes.data() + in_page, count, out.data());
      out = out.subspan(count);
      address += count;
    }
    return ReadStatus::ok;
  }

  std::vector<Range> contents() const override {
    std::vector<Range> ranges;
    for (const CoreSegment& segment : segments_) {
      if (segment.dumped > 0) ranges.push_back({segment.start, saturating_add(segment.start, segment.dumped)});
    }
    return ranges;
  }

  Address truncated_at() const {
    const std::uint64_t size = source_->size();
    const auto cut = std::ranges::find_if(segments_, [&](const CoreSegment& segment) {
      return segment.offset < size && size - segment.offset < segment.dumped;
    });
    return cut == segments_.end() ? 0 : cut->start + (size - cut->offset);
  }

 private:
  struct Page {
    std::uint64_t offset;
    std::size_t size;
    std::array<std::uint8_t, page_size> bytes;
  };

  const CoreSegment* segment_at(Address address) {
    if (latest_ == nullptr || !latest_->contains(address)) latest_ = find_range(segments_, address);
    return latest_;
  }

  const Page& load(std::uint64_t offset) {
    std::unique_ptr<Page>& page = pages_[offset / page_size % pages_.size()];
    if (page && page->offset == offset) return *page;
    if (!page) page = std::make_unique_for_overwrite<Page>();
    page->offset = offset;
    page->size = source_->read_at(offset, page->bytes);
    return *page;
  }

  void announce_likely_reads(const Process& process) {
    std::vector<Range> likely;
    const auto add = [&](Address address, std::uint64_t before, std::uint64_t after) {
      const CoreSegment* segment = find_range(segments_, address);
      if (segment == nullptr) return;
      const std::uint64_t within = address - segment->start;
      likely.push_back({saturating_add(segment->offset, saturating_sub(within, before)),
                        saturating_add(segment->offset, std::min(segment->dumped, saturating_add(within, after)))});
    };
    const Architecture& architecture = *process.architecture;
    const Registers& first = process.threads.front().registers;
    for (Register r = 0; r < architecture.general_count; ++r) add(first.or_zero(r), 64 << 10, 1 << 20);
    for (const CoreSegment& segment : segments_)
      add(segment.start, 0, segment.dumped <= (256 << 10) ? segment.dumped : page_size);
    for (const Thread& thread : process.threads) {
      add(thread.registers.or_zero(architecture.sp), page_size, 32 << 10);
      add(thread.registers.or_zero(architecture.thread_pointer), 16 << 10, page_size);
    }
    source_->expect(likely);
  }

  std::unique_ptr<ByteSource> source_;
  std::vector<CoreSegment> segments_;
  const CoreSegment* latest_ = nullptr;
  std::vector<Range> mapped_;
  std::array<std::unique_ptr<Page>, 251> pages_;
};

}  // namespace

std::unique_ptr<Memory> core_memory(std::unique_ptr<ByteSource> source, std::vector<CoreSegment> sorted_segments,
                                    Process& process) {
  auto memory = std::make_unique<CoreMemory>(std::move(source), std::move(sorted_segments), process);
  process.truncated_at = memory->truncated_at();
  return memory;
}

}  // namespace inquest
