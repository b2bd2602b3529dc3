// tcmalloc, as gperftools 2 has it. A free block's first word links it into a list in the thread's cache.

#include "runtime/heap/listed_allocator.h"

namespace inquest {
namespace {

/// ThreadCache::FreeList, in src/thread_cache.h.
struct FreeList {
  Address head;
  std::uint32_t length, low_water, max_length, overages;
  std::int32_t object_size;
};

class Tcmalloc final : public ListedAllocator {
 public:
  using ListedAllocator::ListedAllocator;

  std::string_view name() const override { return "tcmalloc"; }
  std::vector<std::string_view> message_starts() const override {
    return {"Attempt to free invalid pointer", "memory allocation bug"};
  }

 private:
  /// A thread-local word points at the ThreadCache, which starts with a list for each size class. Class 0 is unused.
  bool is_cache(Address cache) const {
    const auto size_of = [&](std::uint64_t index) {
      return peek<FreeList>(cache + index * sizeof(FreeList)).object_size;
    };
    return image().is_writable(cache) && size_of(0) == 0 && size_of(1) == 8 && size_of(2) == 16 && size_of(3) > 16;
  }

  Blocks read_free_blocks() override {
    constexpr std::uint64_t max_classes = 128;
    constexpr std::uint32_t max_length = 16 << 10;
    Blocks found;
    for (const Address slot : thread_slots()) {
      const auto cache = peek<Address>(slot);
      if (!is_cache(cache)) continue;
      for (Address at = cache; at < cache + max_classes * sizeof(FreeList); at += sizeof(FreeList)) {
        const auto list = peek<FreeList>(at);
        const auto blocks = follow_list(list.head, std::min(list.length, max_length));
        if (blocks && blocks->size() == list.length && list.object_size > 0)
          add_list(*blocks, list.object_size,
                   {{slot, slot + 8}, {cache, cache + 4 * sizeof(FreeList)}, {at, at + sizeof(FreeList)}}, found);
      }
      break;
    }
    return found;
  }
};

}  // namespace

std::unique_ptr<Allocator> detect_tcmalloc(ProcessImage& image, const Registers& registers) {
  const Module* module = find_allocator_module(image, "libtcmalloc", "tc_malloc");
  return module != nullptr ? std::make_unique<Tcmalloc>(image, *module, registers) : nullptr;
}

}  // namespace inquest
