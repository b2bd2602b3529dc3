#include <algorithm>

#include "base/text.h"
#include "dump/live/proc.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

using minidump::StreamType;

unsigned permissions_of(const minidump::MemoryInfo& region) {
  constexpr std::uint32_t readable = 0xee, writable = 0xcc, executable = 0xf0, guard = 0x100;
  const auto protection = static_cast<std::uint32_t>(static_cast<minidump::MemoryProtection>(region.Protect));
  if (region.State != minidump::MemoryState::Commit || (protection & guard) != 0) return 0;
  return ((protection & readable) != 0 ? may_read : 0) | ((protection & writable) != 0 ? may_write : 0) |
         ((protection & executable) != 0 ? may_execute : 0);
}

std::vector<Mapping> read_regions(const Bytes& stream, const Process& process) {
  std::vector<Mapping> mappings;
  ByteReader reader(stream, "the memory map");
  const auto header = reader.read<minidump::MemoryInfoListHeader>();
  reader.seek(header.SizeOfHeader);
  for (std::uint64_t i = 0; i < header.NumberOfEntries; ++i) {
    const auto region = ByteReader(reader.take(header.SizeOfEntry), "the memory map").read<minidump::MemoryInfo>();
    if (region.State == minidump::MemoryState::Free) continue;
    const Module* module = find_range(process.modules, region.BaseAddress);
    mappings.push_back({{region.BaseAddress, saturating_add(region.BaseAddress, region.RegionSize)},
                        permissions_of(region),
                        module != nullptr ? std::string(base_name(module->path)) : ""});
  }
  return mappings;
}

}  // namespace

void list_memory(MinidumpStreams& streams, std::vector<CoreSegment>& memory) {
  const auto add = [&](Address start, std::uint64_t size, std::uint64_t offset) {
    memory.push_back({{start, saturating_add(start, size)}, offset, size});
  };
  streams.for_each<minidump::MemoryDescriptor>(StreamType::MemoryList, "the list of memory",
                                               [&](const minidump::MemoryDescriptor& entry) {
                                                 add(entry.StartOfMemoryRange, entry.Memory.DataSize, entry.Memory.RVA);
                                               });
  const Bytes full_list = streams.read(StreamType::Memory64List);
  if (full_list.empty()) return;
  ByteReader reader(full_list, "the list of memory");
  const std::uint64_t count = reader.read_word(8);
  std::uint64_t offset = reader.read_word(8);
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto entry = reader.read<minidump::MemoryDescriptor_64>();
    add(entry.StartOfMemoryRange, entry.DataSize, offset);
    offset = saturating_add(offset, entry.DataSize);
  }
}

std::vector<CoreSegment> without_overlaps(std::vector<CoreSegment> memory) {
  std::ranges::sort(memory, {},
                    [](const CoreSegment& segment) { return std::tie(segment.start, segment.end, segment.offset); });
  std::vector<CoreSegment> apart;
  for (CoreSegment segment : memory) {
    const std::uint64_t shared = apart.empty() ? 0 : saturating_sub(apart.back().end, segment.start);
    // Wine lists the stack of the thread that writes the dump as starting at 0.
    if (shared >= segment.size() || segment.start == 0) continue;
    segment.start += shared;
    segment.offset = saturating_add(segment.offset, shared);
    segment.dumped = segment.size();
    apart.push_back(segment);
  }
  return apart;
}

void read_memory_map(MinidumpStreams& streams, Process& process) {
  if (const Bytes regions = streams.read(StreamType::MemoryInfoList); !regions.empty())
    process.mappings = read_regions(regions, process);
  // A map that is truncated would make all that follows look unmapped.
  if (const Bytes maps = streams.read(StreamType::LinuxMaps);
      !maps.empty() && streams.is_whole(StreamType::LinuxMaps, maps))
    process.mappings = parse_mappings(as_text(maps));
  std::ranges::sort(process.mappings, {}, &Mapping::start);
}

void infer_memory_map(const std::vector<CoreSegment>& memory, Process& process) {
  process.mappings_are_complete = false;
  for (const Module& module : process.modules) process.mappings.push_back({module, permissions_unknown, module.path});
  std::vector<Address> stack_pointers;
  stack_pointers.reserve(process.threads.size());
  for (const Thread& thread : process.threads)
    stack_pointers.push_back(thread.registers.or_zero(process.architecture->sp));
  std::ranges::sort(stack_pointers);
  for (const Range& range : merge_ranges({memory.begin(), memory.end()})) {
    if (find_range(process.modules, range.start) != nullptr || find_range(process.modules, range.end - 1) != nullptr)
      continue;
    // After an overflow, the stack pointer lies a little below what was saved.
    const auto nearest = std::ranges::lower_bound(stack_pointers, saturating_sub(range.start, 64 << 10));
    const bool is_stack = nearest != stack_pointers.end() && *nearest < range.end;
    process.mappings.push_back({range, is_stack ? unsigned{may_read | may_write} : unsigned{permissions_unknown}});
  }
  std::ranges::sort(process.mappings, {}, &Mapping::start);
}

}  // namespace inquest
