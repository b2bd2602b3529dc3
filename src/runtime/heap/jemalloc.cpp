// jemalloc 5.3. Its free() writes nothing into a block, but pushes the address on a stack in the thread's cache.

#include <algorithm>
#include <bit>

#include "runtime/heap/listed_allocator.h"

namespace inquest {
namespace {

/// struct cache_bin_s, in include/jemalloc/internal/cache_bin.h. The stack grows down from `empty` to `full`, each of
/// which is the low 16 bits of an address.
struct CacheBin {
  Address head;
  std::uint64_t requests;
  std::uint16_t low_water, full, empty;
};

/// The size classes are 8, the multiples of 16 up to 128, and then four to each doubling (sc.h).
std::uint64_t size_of_class(std::size_t index) {
  std::uint64_t size = index == 0 ? 8 : 16;
  for (std::size_t i = 1; i < index; ++i) size += std::max<std::uint64_t>(16, std::bit_floor(size) / 4);
  return size;
}

class Jemalloc final : public ListedAllocator {
 public:
  using ListedAllocator::ListedAllocator;

  std::string_view name() const override { return "jemalloc"; }
  std::vector<std::string_view> message_starts() const override { return {"<jemalloc>: "}; }

 private:
  bool links_free_blocks() const override { return false; }

  static std::uint16_t used(const CacheBin& bin) { return static_cast<std::uint16_t>(bin.empty - bin.head); }

  bool is_bin(const CacheBin& bin) const {
    const auto capacity = static_cast<std::uint16_t>(bin.empty - bin.full);
    return image().is_writable(bin.head) && capacity > 0 && capacity % 8 == 0 && used(bin) % 8 == 0 &&
           used(bin) <= capacity;
  }

  /// The bins are an array in thread-local storage, and each one's stack begins where the one before it ends.
  Blocks read_free_blocks() override {
    constexpr std::size_t min_bins = 16, max_bins = 73;
    std::vector<Address> slots = thread_slots();
    std::ranges::sort(slots);
    Blocks found;
    for (const Address first : slots) {
      std::vector<CacheBin> bins;
      while (bins.size() < max_bins) {
        const auto bin = peek<CacheBin>(first + bins.size() * sizeof(CacheBin));
        if (!is_bin(bin) || (!bins.empty() && bin.full != bins.back().empty)) break;
        bins.push_back(bin);
      }
      if (bins.size() < min_bins) continue;
      for (std::size_t index = 0; index < bins.size(); ++index) {
        const Range stack{bins[index].head, bins[index].head + used(bins[index])};
        std::vector<Address> list;
        for (Address slot = stack.start; slot < stack.end; slot += 8) list.push_back(peek<Address>(slot));
        if (std::ranges::count(list, 0) == 0)
          add_list(list, size_of_class(index), {{first, first + bins.size() * sizeof(CacheBin)}, stack}, found);
      }
      break;
    }
    return found;
  }
};

}  // namespace

std::unique_ptr<Allocator> detect_jemalloc(ProcessImage& image, const Registers& registers) {
  const Module* module = find_allocator_module(image, "libjemalloc", "mallctl");
  return module != nullptr ? std::make_unique<Jemalloc>(image, *module, registers) : nullptr;
}

}  // namespace inquest
