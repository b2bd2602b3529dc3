// mimalloc 2 and 3. Each page of blocks has its own lists, which are linked through the blocks' first words.

#include <set>

#include "runtime/heap/listed_allocator.h"

namespace inquest {
namespace {

/// Offsets in mi_page_t (include/mimalloc/types.h). `used` is read as 16 bits and `block_size` as 32.
struct PageLayout {
  std::uint64_t capacity, used, free, local_free, block_size;
};

/// Versions 2.0 to 2.1.2; 2.1.4 to 2.2; and 3.
constexpr auto page_layouts =
    std::to_array<PageLayout>({{10, 24, 16, 32, 28}, {10, 32, 16, 24, 40}, {18, 16, 8, 24, 40}});
constexpr std::uint64_t page_header_size = 48;

class Mimalloc final : public ListedAllocator {
 public:
  using ListedAllocator::ListedAllocator;

  std::string_view name() const override { return "mimalloc"; }
  std::vector<std::string_view> message_starts() const override {
    return {"double free detected", "corrupted free list", "mimalloc: error: "};
  }

 private:
  /// A layout is believed if the two lists hold exactly the blocks that the page says are not in use.
  void read_page(Address page, std::vector<Range> path, Blocks& found) const {
    for (const PageLayout& layout : page_layouts) {
      const std::size_t capacity = peek<std::uint16_t>(page + layout.capacity),
                        used = peek<std::uint16_t>(page + layout.used);
      const auto size = peek<std::uint32_t>(page + layout.block_size);
      if (used >= capacity || size == 0 || size % 8 != 0) continue;
      auto blocks = follow_list(peek<Address>(page + layout.free), capacity);
      const auto local = follow_list(peek<Address>(page + layout.local_free), capacity);
      if (!blocks || !local || blocks->size() + local->size() != capacity - used) continue;
      blocks->insert(blocks->end(), local->begin(), local->end());
      path.push_back({page, page + page_header_size});
      add_list(*blocks, size, std::move(path), found);
      return;
    }
  }

  /// A thread-local word points at the thread's heap, which points at the current page of each size.
  Blocks read_free_blocks() override {
    constexpr std::uint64_t heap_size = 3200;
    constexpr std::size_t max_heaps = 32;
    Blocks found;
    std::set<Address> heaps;
    std::set<Address> pages;
    for (const Address slot : thread_slots()) {
      const auto heap = peek<Address>(slot);
      if (!image().is_writable(heap) || heaps.size() == max_heaps || !heaps.insert(heap).second) continue;
      for (Address at = heap; at < heap + heap_size; at += 8) {
        const auto page = peek<Address>(at);
        if (image().is_writable(page) && pages.insert(page).second)
          read_page(page, {{slot, slot + 8}, {at, at + 8}}, found);
      }
    }
    return found;
  }
};

}  // namespace

std::unique_ptr<Allocator> detect_mimalloc(ProcessImage& image, const Registers& registers) {
  const Module* module = find_allocator_module(image, "libmimalloc", "mi_malloc");
  return module != nullptr ? std::make_unique<Mimalloc>(image, *module, registers) : nullptr;
}

}  // namespace inquest
