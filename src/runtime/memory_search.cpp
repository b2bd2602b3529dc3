#include "runtime/memory_search.h"

#include <algorithm>

namespace inquest {

std::vector<Range> searchable_memory(const ProcessImage& image) {
  std::uint64_t budget = 48 << 20;
  const Address strings = image.process().auxiliary_value(auxv::random_bytes).value_or(0);
  std::vector<Range> ranges;
  for (const Mapping& mapping : image.process().mappings) {
    if (!mapping.allows(may_write)) continue;
    std::ranges::copy(image.held_parts({mapping.start, mapping.contains(strings) ? strings : mapping.end}),
                      std::back_inserter(ranges));
  }
  std::ranges::stable_sort(ranges, {}, &Range::size);
  for (Range& range : ranges) {
    range.end = range.start + std::min(range.size(), budget);
    budget -= range.size();
  }
  return ranges;
}

void search_memory(const ProcessImage& image, const std::vector<Range>& ranges, std::string_view bytes,
                   const std::function<bool(Address)>& visit) {
  constexpr std::uint64_t piece_size = 64 << 10;
  for (const Range& range : ranges) {
    for (const Range& part : image.held_parts(range)) {
      for (Address start = part.start; start < part.end; start = saturating_add(start, piece_size)) {
        const Bytes piece = image.peek_up_to(start, std::min(piece_size + bytes.size() - 1, part.end - start));
        for (std::size_t at = as_text(piece).find(bytes); at < piece_size; at = as_text(piece).find(bytes, at + 1)) {
          if (!visit(start + at)) return;
        }
      }
    }
  }
}

std::vector<Address> thread_local_slots(const ProcessImage& image, const Registers& registers, std::uint64_t size) {
  const Architecture& architecture = image.architecture();
  const auto pointer = registers.get(architecture.thread_pointer);
  std::vector<Address> slots;
  for (std::uint64_t distance = architecture.pointer_size; pointer && distance <= size;
       distance += architecture.pointer_size)
    slots.push_back(architecture.tls_variant == TlsVariant::below_thread_pointer ? *pointer - distance
                                                                                 : *pointer + distance);
  return slots;
}

}  // namespace inquest
